#include "engine/rma/remote_operations.hpp"

#include "engine/objects/datatype/host_copy.hpp"
#include "engine/rma/memory/update.hpp"

namespace tessera::rma {
namespace {

using Kind = Command::Kind;

// From this size on, copying into and out of a batch costs more than a separate message.
constexpr Count smallest_long = 32 * 1024;

Count offset_of(const std::byte* place) { return reinterpret_cast<Count>(place); }

// Evenly spaced runs of one length become one segment, so a strided type takes no more room than a plain one.
std::span<const Segment> segments_of(const Buffer& target, Count offset, Count bytes,
                                     std::vector<Segment>& segments) {
  segments.clear();
  for_each_run(target, offset, bytes, [&](const std::byte* run, Count length) {
    if (!segments.empty() && segments.back().length == length) {
      Segment& last = segments.back();
      if (last.count == 1) last.stride = offset_of(run) - last.offset;
      if (offset_of(run) == last.offset + last.count * last.stride) {
        ++last.count;
        return;
      }
    }
    segments.push_back({offset_of(run), length});
  });
  return segments;
}

// Adds one command for a piece of the target. Its data is that piece of `origin`; it fetches into `result`.
void add_piece(RemoteTarget& remote, Command command, const Buffer& target, Count offset,
               const Buffer* origin, const Buffer* result) {
  remote.make_room();
  const Segment run{offset_of(target.data()) + offset, command.bytes};
  std::vector<Segment> scattered;
  const std::span<const Segment> segments =
      target.is_contiguous() ? std::span{&run, 1} : segments_of(target, offset, command.bytes, scattered);
  const std::span<std::byte> data = remote.add(command, segments, origin != nullptr ? command.bytes : 0);
  if (origin != nullptr) pack(*origin, offset, data);
  if (result != nullptr) remote.expect(*result, offset, command.bytes);
}

bool is_one_run(const Buffer& target) {
  return target.is_contiguous() || (target.count == 1 && target.type->is_dense());
}

std::uint16_t code_of(const Object& predefined) {
  return static_cast<std::uint16_t>(predefined.predefined_handle());
}

}  // namespace

void put_remotely(RemoteTarget& remote, const Buffer& origin, const Buffer& target) {
  const Count bytes = origin.bytes();
  if (bytes >= smallest_long && is_one_run(target)) {
    remote.make_room();
    return remote.put_long(origin, offset_of(target.data()));
  }
  if (origin.is_on_device()) return put_remotely(remote, LoadedCopy{origin}.buffer(), target);
  for (Count offset = 0; offset < bytes; offset += largest_update)
    add_piece(remote, {.kind = Kind::put, .bytes = std::min(largest_update, bytes - offset)}, target, offset,
              &origin, nullptr);
}

void get_remotely(RemoteTarget& remote, const Buffer& origin, const Buffer& target) {
  const Count bytes = target.bytes();
  if (bytes >= smallest_long && is_one_run(target) && origin.bytes() == bytes) {
    remote.make_room();
    return remote.get_long(origin, offset_of(target.data()));
  }
  for (Count offset = 0; offset < bytes; offset += largest_update)
    add_piece(remote, {.kind = Kind::get, .bytes = std::min(largest_update, bytes - offset)}, target, offset,
              nullptr, &origin);
}

void accumulate_remotely(RemoteTarget& remote, const Accumulation& accumulation, const Buffer& target) {
  const Datatype& element = accumulation.element;
  Command command{.kind = accumulation.result != nullptr ? Kind::get_accumulate : Kind::accumulate,
                  .op = code_of(accumulation.op),
                  .element = code_of(element)};
  if (!element.is_predefined()) {
    command.element = code_of(*element.blocks().type(0).element());
    command.pair_index = code_of(*element.blocks().type(1).element());
  }
  accumulation.for_each_piece(largest_update, [&](Count offset, Count bytes) {
    command.bytes = bytes;
    add_piece(remote, command, target, offset, accumulation.origin, accumulation.result);
  });
}

void swap_remotely(RemoteTarget& remote, const void* origin, const void* expected, const Buffer& result,
                   const Buffer& target) {
  remote.make_room();
  const Count bytes = target.bytes();
  const Segment run{offset_of(target.data()), bytes};
  std::byte* data = remote.add({.kind = Kind::swap, .bytes = bytes}, {&run, 1}, 2 * bytes).data();
  std::memcpy(data, origin, bytes);
  std::memcpy(data + bytes, expected, bytes);
  remote.expect(result, 0, bytes);
}

}  // namespace tessera::rma

#include "engine/objects/datatype/buffer.hpp"

#include <array>

#include "engine/objects/datatype/cursor.hpp"
#include "engine/objects/datatype/device_streams.hpp"
#include "engine/objects/datatype/movers.hpp"

namespace tessera {
namespace {

// Joins adjacent runs, since runs from different loops may still be adjacent.
class RunJoiner {
 public:
  RunJoiner(RunVisitor visit, void* context) : visit_{visit}, context_{context} {}

  void run(std::byte* address, Count length) {
    if (address != displaced(start_, length_)) {
      flush();
      start_ = address;
    }
    length_ += length;
  }

  template <class Places>
  void runs(Places places, Count first, Count last, Count length) {
    for (Count index = first; index < last; ++index) run(places[index], length);
  }

  void flush() {
    if (length_ != 0) visit_(context_, start_, std::exchange(length_, 0));
  }

 private:
  RunVisitor visit_;
  void* context_;
  std::byte* start_ = nullptr;
  Count length_ = 0;
};

void copy_through_stage(const Buffer& from, const Buffer& to, Count bytes) {
  std::array<std::byte, 8192> stage;  // Small enough to stay in the first-level cache.
  for (Count offset = 0; offset < bytes; offset += std::ssize(stage)) {
    const auto piece = std::span{stage}.first(std::min(bytes - offset, std::ssize(stage)));
    pack_scattered(from, offset, piece);
    unpack_scattered(to, offset, piece);
  }
}

}  // namespace

void pack_scattered(const Buffer& from, Count offset, std::span<std::byte> packed) {
  if (from.is_on_device()) return pack_from_device(from, offset, packed);
  Copier<Direction::pack> copier{packed.data()};
  Cursor{copier}.walk(from, offset, std::ssize(packed));
}

void unpack_scattered(const Buffer& to, Count offset, std::span<const std::byte> packed) {
  if (to.is_on_device()) return unpack_to_device(to, offset, packed);
  Copier<Direction::unpack> copier{packed.data()};
  Cursor{copier}.walk(to, offset, std::ssize(packed));
}

Count copy(const Buffer& from, const Buffer& to) {
  const Count bytes = std::min(from.bytes(), to.bytes());
  const auto length = static_cast<std::size_t>(bytes);
  if (bytes == 0) return 0;
  if (from.is_contiguous() && to.is_contiguous())
    std::memmove(to.data(), from.data(), length);
  else if (from.is_on_device() || to.is_on_device())
    copy_with_device(from, to, bytes);
  else if (from.is_contiguous())
    unpack_scattered(to, 0, {from.data(), length});
  else if (to.is_contiguous())
    pack_scattered(from, 0, {to.data(), length});
  else
    copy_through_stage(from, to, bytes);
  return bytes;
}

void visit_runs(const Buffer& buffer, Count offset, Count bytes, RunVisitor visit, void* context) {
  if (buffer.is_on_device()) return visit_runs(buffer.original(), offset, bytes, visit, context);
  RunJoiner joiner{visit, context};
  if (buffer.is_contiguous())
    joiner.run(displaced(buffer.data(), offset), bytes);
  else
    Cursor{joiner}.walk(buffer, offset, bytes);
  joiner.flush();
}

}  // namespace tessera

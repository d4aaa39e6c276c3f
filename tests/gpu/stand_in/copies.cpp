// Streams, events and copies.
#include <cstring>

#include "driver.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are the driver's names.
namespace tessera::cuda {
namespace {

struct Run {
  Address start;
  std::size_t pitch;
};

unsigned long long id_at(Address address) {
  const auto* found = allocation_at(address);
  return found != nullptr ? found->second.id : 0;
}

// Empty if either side reaches beyond its allocation.
std::function<void()> copy_of(Run to, Run from, std::size_t width, std::size_t rows) {
  std::byte* destination = backing_of(to.start, (rows - 1) * to.pitch + width);
  const std::byte* source = backing_of(from.start, (rows - 1) * from.pitch + width);
  if (destination == nullptr || source == nullptr) return {};
  return [=, ids = std::pair{id_at(to.start), id_at(from.start)}] {
    if (ids != std::pair{id_at(to.start), id_at(from.start)})
      misused("memory was freed before its copy had ended");
    for (std::size_t row = 0; row < rows; ++row)
      std::memcpy(destination + row * to.pitch, source + row * from.pitch, width);
  };
}

void run_until(OpaqueStream& stream, long position) {
  for (; stream.done < position; ++stream.done, stream.pending.pop_front()) stream.pending.front()();
}

long end_of(const OpaqueStream& stream) { return stream.done + std::ssize(stream.pending); }

template <class Body>
Result on_stream(const char* name, Stream stream, Body body) {
  return call(name, Needs::context, [&] {
    if (stream == nullptr) misused("a copy on the default stream would wait for the program's kernels");
    return stream->context == current_context()->id ? body() : result::invalid_handle;
  });
}

Result enqueue(Stream stream, std::function<void()> copy) {
  if (!copy) return result::invalid_value;
  stream->pending.push_back(std::move(copy));
  return result::success;
}

// It does not wait for the streams, which are all non-blocking.
Result copy_at_once(const char* name, Address to, Address from, std::size_t bytes) {
  return call(name, Needs::context, [&] {
    const std::function<void()> copy = copy_of({to, 0}, {from, 0}, bytes, 1);
    if (copy) copy();
    return copy ? result::success : result::invalid_value;
  });
}

Run run_of(const Copy2D::Side& side) {
  const Address start =
      side.memory_type == memory_type::host ? reinterpret_cast<Address>(side.host) : side.device;
  return {start + side.y * side.pitch + side.x, side.pitch};
}

}  // namespace

STAND_IN cuMemcpy(Address to, Address from, std::size_t bytes) {
  return copy_at_once(__func__, to, from, bytes);
}
STAND_IN cuMemcpyHtoD_v2(Address to, Address from, std::size_t bytes) {
  return copy_at_once(__func__, to, from, bytes);
}
STAND_IN cuMemcpyDtoH_v2(Address to, Address from, std::size_t bytes) {
  return copy_at_once(__func__, to, from, bytes);
}
STAND_IN cuMemcpyDtoD_v2(Address to, Address from, std::size_t bytes) {
  return copy_at_once(__func__, to, from, bytes);
}

// Runs no pending copy, so that a test's own wait cannot hide one that the library has left unfinished.
STAND_IN cuCtxSynchronize() {
  return call(__func__, Needs::context, [] {});
}

STAND_IN cuStreamCreate(Stream* stream, unsigned flags) {
  return call(__func__, Needs::context, [&] {
    if (flags != stream_non_blocking) misused("a blocking stream would wait for the program's kernels");
    *stream = &driver().streams.emplace_back(OpaqueStream{current_context()->id});
  });
}

STAND_IN cuStreamSynchronize(Stream stream) {
  return on_stream(__func__, stream, [&] {
    run_until(*stream, end_of(*stream));
    return result::success;
  });
}

STAND_IN cuMemcpyAsync(Address to, Address from, std::size_t bytes, Stream stream) {
  return on_stream(__func__, stream, [&] { return enqueue(stream, copy_of({to, 0}, {from, 0}, bytes, 1)); });
}

STAND_IN cuMemcpy2DAsync_v2(const Copy2D* copy, Stream stream) {
  const char* const name = __func__;
  return on_stream(name, stream, [&] {
    constexpr std::size_t refused_factor = 13;
    const bool is_on_device =
        copy->to.memory_type != memory_type::host && copy->from.memory_type != memory_type::host;
    for (const Copy2D::Side& side : {copy->to, copy->from})
      if (side.pitch < copy->width || (is_on_device && side.pitch % refused_factor == 0))
        return result::invalid_value;
    if (driver().functions[name].is_corrupt) return result::success;
    return enqueue(stream, copy_of(run_of(copy->to), run_of(copy->from), copy->width, copy->height));
  });
}

STAND_IN cuEventCreate(Event* event, unsigned) {
  return call(__func__, Needs::context,
              [&] { *event = &driver().events.emplace_back(OpaqueEvent{current_context()->id}); });
}

STAND_IN cuEventRecord(Event event, Stream stream) {
  return on_stream(__func__, stream, [&] {
    if (event->context != stream->context) return result::invalid_handle;
    *event = {event->context, stream, end_of(*stream)};
    return result::success;
  });
}

// No event is ready the first time.
STAND_IN cuEventQuery(Event event) {
  return call(__func__, Needs::start, [&] {
    if (is_barred_by_capture()) return result::capture_unsupported;
    if (event->stream == nullptr) return result::success;
    if (!std::exchange(event->was_queried, true)) return result::not_ready;
    run_until(*event->stream, event->position);
    return result::success;
  });
}

}  // namespace tessera::cuda
// NOLINTEND(readability-identifier-naming)

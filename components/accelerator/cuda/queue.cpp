#include "queue.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <list>
#include <numeric>
#include <tessera/component.hpp>

namespace tessera::cuda {
namespace {

constexpr std::size_t scratch_bytes = 1 << 20;

// Each row that crosses the bus is a transfer of its own, so narrower ones are first packed on the device.
constexpr std::size_t narrowest_over_bus = 1024;

Copy2D::Side side_at(const void* start, std::size_t pitch, bool is_host) {
  if (is_host) return {.memory_type = memory_type::host, .host = start, .pitch = pitch};
  return {.memory_type = memory_type::unified, .device = address_of(start), .pitch = pitch};
}

tessera_accelerator_copy rows_of(tessera_accelerator_copy copy, std::size_t first, std::size_t count) {
  copy.to = static_cast<std::byte*>(copy.to) + first * copy.to_pitch;
  copy.from = static_cast<const std::byte*>(copy.from) + first * copy.from_pitch;
  copy.rows = count;
  return copy;
}

// 0 if there is no allocation.
unsigned long long id_at(void* address) {
  unsigned long long id = 0;
  int wanted = attribute::buffer_id;
  void* value = &id;
  cuPointerGetAttributes(1, &wanted, &value, address_of(address));
  return id;
}

}  // namespace

// A context that is reset keeps its handle, but loses its streams. Since CUDA 12 it then has a new id.
Queue& Queue::of(Context context) {
  static auto& queues = *new std::list<Queue>;
  static constinit std::mutex mutex;
  unsigned long long id = 0;
  if (cuCtxGetId.address != nullptr) cuCtxGetId(context, &id);
  const std::lock_guard guard{mutex};
  for (Queue& queue : queues)
    if (queue.context_ == context && queue.id_ == id) return queue;
  return queues.emplace_front(context, id);
}

Queue::Queue(Context context, unsigned long long id) : context_{context}, id_{id} {
  const InContext in_context{context};
  cuStreamCreate(&stream_, stream_non_blocking);
}

void Queue::copy(const tessera_accelerator_copy& copy) {
  if (copy.rows == 1) return copy_run(copy.to, copy.from, copy.width);
  const std::lock_guard guard{mutex_};
  if (!strided_copies_work_) strided_copies_work_ = proves_strided_copies();
  if (!*strided_copies_work_) return copy_row_by_row(copy);
  if (copy.direction == TESSERA_COPY_ON_DEVICES || copy.width >= narrowest_over_bus)
    return copy_strided(copy);
  const std::size_t most_rows = scratch_bytes / copy.width;
  for (std::size_t row = 0; row < copy.rows; row += most_rows)
    copy_through_scratch(rows_of(copy, row, std::min(most_rows, copy.rows - row)));
}

void Queue::copy_run(void* to, const void* from, std::size_t bytes) {
  cuMemcpyAsync(address_of(to), address_of(from), bytes, stream_);
}

void Queue::copy_row_by_row(const tessera_accelerator_copy& copy) {
  for (std::size_t index = 0; index < copy.rows; ++index) {
    const tessera_accelerator_copy row = rows_of(copy, index, 1);
    copy_run(row.to, row.from, row.width);
  }
}

// The driver may refuse any pitch that it has not chosen itself.
void Queue::copy_strided(const tessera_accelerator_copy& copy) {
  const Copy2D described{side_at(copy.from, copy.from_pitch, copy.direction == TESSERA_COPY_FROM_HOST),
                         side_at(copy.to, copy.to_pitch, copy.direction == TESSERA_COPY_TO_HOST), copy.width,
                         copy.rows};
  const Result outcome = cuMemcpy2DAsync_v2.attempt(&described, stream_);
  if (outcome == result::invalid_value) return copy_row_by_row(copy);
  cuMemcpy2DAsync_v2.require(outcome);
}

void Queue::copy_through_scratch(const tessera_accelerator_copy& copy) {
  tessera_accelerator_copy on_device = copy;
  on_device.direction = TESSERA_COPY_ON_DEVICES;
  if (copy.direction == TESSERA_COPY_TO_HOST) {
    on_device.to = scratch_;
    copy_strided(on_device);
    copy_run(copy.to, scratch_, copy.rows * copy.width);
  } else {
    on_device.from = scratch_;
    copy_run(scratch_, copy.from, copy.rows * copy.width);
    copy_strided(on_device);
  }
}

// Moves three rows of two bytes from the first half of a few numbered bytes to the second, with another
// pitch.
bool Queue::proves_strided_copies() try {
  constexpr std::size_t half = 16;
  // These outlast a failure that leaves a copy under way.
  static constinit std::array<unsigned char, 2 * half> found{};
  static constinit std::mutex mutex;
  const std::lock_guard guard{mutex};
  std::iota(found.begin(), found.end(), 0);
  auto expected = found;
  for (std::size_t row = 0; row < 3; ++row) std::copy_n(&found[5 * row], 2, &expected[half + 3 * row]);

  Address scratch = 0;
  cuMemAlloc_v2(&scratch, scratch_bytes);
  scratch_ = pointer_to(scratch);
  copy_run(scratch_, found.data(), found.size());
  copy_strided({TESSERA_COPY_ON_DEVICES, scratch_ + half, scratch_, 2, 3, 3, 5});
  copy_run(found.data(), scratch_, found.size());
  cuStreamSynchronize(stream_);
  if (found != expected) throw Failure{"cuMemcpy2DAsync_v2 has moved the wrong bytes"};
  return true;
} catch (const Failure& failure) {
  plugin::note("strided data is copied row by row, since %s", failure.what());
  return false;
}

Event Queue::take_event() {
  const std::lock_guard guard{mutex_};
  Event event = nullptr;
  if (idle_events_.empty()) {
    cuEventCreate(&event, event_disable_timing);
  } else {
    event = idle_events_.back();
    idle_events_.pop_back();
  }
  return event;
}

Event Queue::record() try {
  Event event = take_event();
  cuEventRecord(event, stream_);
  return event;
} catch (const Failure&) {
  cuStreamSynchronize.attempt(stream_);
  throw;
}

// Ranks that share a CPU must not keep it from each other while a long copy runs.
void Queue::await(Event event) {
  constexpr int polls_before_yielding = 64;
  Result outcome = cuEventQuery.attempt(event);
  for (int polls = 0; outcome == result::not_ready; outcome = cuEventQuery.attempt(event)) {
    if (polls < polls_before_yielding) {
      ++polls;
    } else {
      sched_yield();
    }
  }
  if (outcome != result::success) cuStreamSynchronize.attempt(stream_);
  cuEventQuery.require(outcome);
  const std::lock_guard guard{mutex_};
  idle_events_.push_back(event);
}

void* Queue::map(const IpcHandle& handle) {
  Address mapped = 0;
  cuIpcOpenMemHandle_v2(&mapped, handle, ipc_lazy_enable_peer_access);
  void* start = pointer_to(mapped);
  const std::lock_guard guard{mutex_};
  mappings_.emplace(start, id_at(start));
  return start;
}

bool Queue::forget_mapping(void* start) {
  const std::lock_guard guard{mutex_};
  const auto mapping = mappings_.extract(start);
  return mapping && mapping.mapped() == id_at(start);
}

}  // namespace tessera::cuda

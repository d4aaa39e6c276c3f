// The segment of one ring: its queue, and behind that its area of cells.
#pragma once

#include <algorithm>
#include <tessera/btl.hpp>
#include <utility>

#include "cells.hpp"
#include "queue.hpp"

namespace tessera::sm {

inline const tessera_job_services& job() { return *plugin::services().job; }

class RingMemory {
 public:
  RingMemory() = default;
  RingMemory(RingMemory&& other) noexcept { *this = std::move(other); }
  RingMemory& operator=(RingMemory&& other) noexcept {
    std::swap(start_, other.start_);
    std::swap(key_, other.key_);
    std::swap(circle_, other.circle_);
    std::swap(order_, other.order_);
    return *this;
  }
  ~RingMemory() {
    if (start_ != nullptr) job().detach_segment(key_, bytes(), start_);
  }

  // Both give an empty one if they fail.
  static RingMemory create(std::uint32_t circle, SlotOrder order) {
    RingMemory made;
    made.circle_ = circle;
    made.order_ = order;
    if (job().create_segment(made.bytes(), &made.key_, &made.start_) != MPI_SUCCESS) made.start_ = nullptr;
    return made;
  }

  static RingMemory attach(tessera_frame_header name) {
    RingMemory found;
    found.circle_ = static_cast<std::uint32_t>(name.words[0]);
    found.order_ = static_cast<SlotOrder>(name.words[0] >> 32);
    found.key_ = name.words[1];
    if (job().attach_segment(found.key_, found.bytes(), &found.start_) != MPI_SUCCESS) found.start_ = nullptr;
    return found;
  }

  explicit operator bool() const { return start_ != nullptr; }
  tessera_frame_header name() const { return {circle_ | static_cast<std::uint64_t>(order_) << 32, key_}; }
  Queue queue() const { return {static_cast<QueueHead*>(start_), circle_, order_}; }
  CellArea cells(bool is_writer) const {
    return {static_cast<std::byte*>(start_) + cells_offset(), cell_bytes(), is_writer};
  }

 private:
  std::uint32_t cell_bytes() const { return std::clamp<std::uint32_t>(circle_ / 4, 128 * 1024, 512 * 1024); }
  std::size_t cells_offset() const { return Queue::footprint(circle_); }
  std::size_t bytes() const { return cells_offset() + cell_bytes(); }

  void* start_ = nullptr;
  std::uint64_t key_ = 0;
  std::uint32_t circle_ = 0;
  SlotOrder order_ = SlotOrder::scattered;
};

}  // namespace tessera::sm

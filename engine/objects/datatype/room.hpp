#pragma once

#include <algorithm>
#include <cstdlib>

#include "engine/objects/datatype/buffer.hpp"

namespace tessera {

// The memory that a copy of some items takes, if it keeps their layout and alignment.
class Room {
 public:
  Room(Count count, const Datatype& type) {
    const Count reach = (count - 1) * type.extent;
    // A user's function may assign whole structures, so the holes before and after the data need room too.
    const Count span = std::max(type.true_extent, type.extent);
    const Count leading = std::clamp<Count>(type.true_lower_bound - type.lower_bound(), 0, span);
    bytes_ = std::abs(reach) + leading + span + alignment;
    lowest_ = type.true_lower_bound - leading + std::min<Count>(reach, 0);
  }

  Count bytes() const { return bytes_; }

  // The base of the copy in that memory, aligned as the original's is.
  std::byte* base_in(std::byte* memory, const void* original) const {
    std::byte* base = displaced(memory, -lowest_);
    const auto skew = reinterpret_cast<std::uintptr_t>(original) - reinterpret_cast<std::uintptr_t>(base);
    return displaced(base, static_cast<Count>(skew % alignment));
  }

 private:
  static constexpr Count alignment = 64;

  Count bytes_;
  Count lowest_;
};

}  // namespace tessera

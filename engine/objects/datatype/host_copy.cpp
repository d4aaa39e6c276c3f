#include "engine/objects/datatype/host_copy.hpp"

#include "engine/objects/datatype/room.hpp"

namespace tessera {

HostCopy::HostCopy(const Buffer& buffer) : parts_{{buffer, *buffer.type, buffer}} {
  if (!buffer.is_on_device()) return;
  const Room room{buffer.count, buffer.type->original()};
  const auto bytes = static_cast<std::size_t>(room.bytes());
  // The gaps of other types may be far larger than their data.
  block_ = buffer.original().is_contiguous() ? accelerator::take_pinned(*buffer.type->memory(), bytes)
                                             : accelerator::take_pageable(bytes);
  parts_.front().on_host = {room.base_in(block_.get(), buffer.base), buffer.count, &buffer.type->original()};
}

HostCopy::HostCopy(std::span<const Buffer> blocks) {
  Count bytes = 0;
  const accelerator::Memory* memory = nullptr;
  for (const Buffer& block : blocks) {
    parts_.push_back({block, *block.type, block});
    if (!block.is_on_device()) continue;
    bytes += block.bytes();
    memory = block.type->memory();
  }
  if (memory == nullptr) return;
  block_ = accelerator::take_pinned(*memory, static_cast<std::size_t>(bytes));
  std::byte* next = block_.get();
  for (Part& part : parts_) {
    if (!part.given.is_on_device()) continue;
    const Buffer original = part.given.original();
    part.on_host =
        original.is_contiguous()
            ? Buffer{displaced(next, -original.type->true_lower_bound), original.count, original.type}
            : Buffer{next, original.bytes(), &predefined_datatype(MPI_PACKED)};
    next += original.bytes();
  }
}

void HostCopy::move(Direction direction, const Filter& wanted) const {
  DeviceMover mover{direction};
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    const auto& [given, type, on_host] = parts_[index];
    if (!given.is_on_device() || (wanted && !wanted(index))) continue;
    if (on_host.is_contiguous()) {
      mover.add(given, 0, {on_host.data(), static_cast<std::size_t>(on_host.bytes())});
    } else if (direction == Direction::pack) {
      copy(given, on_host);
    } else {
      copy(on_host, given);
    }
  }
  mover.finish();
}

}  // namespace tessera

// Finds out which of a call's buffers lie in a device's memory.
//
// Such a buffer gets a datatype of its own, which knows that memory. So a Buffer needs no further field, and
// the code for contiguous host memory no further test.
#pragma once

#include <vector>

#include "engine/objects/datatype/buffer.hpp"

namespace tessera {

class Placements {
 public:
  // It does not ask the driver unless `may_be_on_device`.
  explicit Placements(bool may_be_on_device = true) : asks_{may_be_on_device} {}

  // The result's type lasts as long as this, or as anything else refers to it.
  Buffer of(const Buffer& buffer);
  Buffer of(std::span<std::byte> bytes) { return of(Buffer::of_bytes(bytes.data(), std::ssize(bytes))); }
  bool any_on_device() const { return !types_.empty(); }

  // The device allocation that holds some part of the buffer; false if the buffer is in host memory.
  accelerator::Memory memory_of(const Buffer& buffer);

 private:
  accelerator::Memory memory_at(const std::byte* address);

  bool asks_;
  std::vector<Ref<const Datatype>> types_;

  // The blocks of a collective mostly lie together, and asking the driver takes as long as a short message.
  accelerator::Memory last_found_{};
  std::uintptr_t last_host_page_ = 0;
};

}  // namespace tessera

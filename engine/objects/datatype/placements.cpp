#include "engine/objects/datatype/placements.hpp"

namespace tessera {
namespace {

std::uintptr_t page_of(const std::byte* address) {
  constexpr std::uintptr_t smallest_page = 4096;
  return reinterpret_cast<std::uintptr_t>(address) / smallest_page;
}

}  // namespace

accelerator::Memory Placements::memory_at(const std::byte* address) {
  if (page_of(address) == last_host_page_) return {};
  if (last_found_.room_at(address) > 0) return last_found_;
  const accelerator::Memory memory = accelerator::memory_at(address);
  if (memory) {
    last_found_ = memory;
  } else {
    last_host_page_ = page_of(address);
  }
  return memory;
}

accelerator::Memory Placements::memory_of(const Buffer& buffer) {
  if (!asks_ || buffer.bytes() == 0) return {};
  if (buffer.is_on_device()) return *buffer.type->memory();
  accelerator::Memory memory = memory_at(buffer.data());
  if (memory) return memory;
  if (buffer.is_contiguous()) {
    last_host_page_ = page_of(buffer.data() + buffer.bytes() - 1);
    return memory;
  }
  // One type may cover both host and device memory. By the standard only a type of absolute addresses may,
  // but programs also build such types from differences of addresses.
  if (buffer.base != MPI_BOTTOM) return memory_at(buffer.data() + buffer.type->true_extent - 1);
  for_each_run(buffer, 0, buffer.bytes(), [&](const std::byte* run, Count) {
    if (!memory) memory = memory_at(run);
  });
  return memory;
}

Buffer Placements::of(const Buffer& buffer) {
  if (buffer.is_on_device()) return buffer;
  const accelerator::Memory memory = memory_of(buffer);
  if (!memory) return buffer;
  if (types_.empty() || &types_.back()->original() != buffer.type ||
      types_.back()->memory()->id != memory.id) {
    const Widened widened;
    types_.emplace_back(make<Datatype>(*buffer.type, memory));
  }
  return {buffer.base, buffer.count, types_.back().get()};
}

}  // namespace tessera

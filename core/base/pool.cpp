#include "core/base/pool.hpp"

#include <algorithm>
#include <bit>

namespace tessera {
namespace {

constexpr std::uint32_t slots_per_chunk = 32;

// Leaves room for the predefined handles below the largest int.
constexpr std::uint32_t most_chunks = (1U << 30) / slots_per_chunk;

}  // namespace

void SlotDirectory::refill(FreeList& empty) {
  if (chunk_count_ == most_chunks) throw std::bad_alloc();
  if (chunk_count_ == 0 || std::has_single_bit(chunk_count_)) {
    auto* larger = new std::byte*[std::max(1U, 2 * chunk_count_)];
    std::copy_n(chunks_, chunk_count_, larger);
    delete[] std::exchange(chunks_, larger);
  }
  const std::size_t slot_bytes = sizeof(SlotHeader) + object_bytes_;
  auto* chunk = new std::byte[slots_per_chunk * slot_bytes];
  for (std::uint32_t slot = slots_per_chunk; slot-- > 0;) {
    auto* header =
        new (chunk + slot * slot_bytes) SlotHeader{&empty, chunk_count_ * slots_per_chunk + slot, 0};
    empty.first = new (header + 1) void* {empty.first};
    ASAN_POISON_MEMORY_REGION(header + 1, object_bytes_);
  }
  chunks_[chunk_count_++] = chunk;
}

std::uint32_t SlotDirectory::capacity() const { return chunk_count_ * slots_per_chunk; }

void* SlotDirectory::at(std::uint32_t index) const {
  if (index / slots_per_chunk >= chunk_count_) return nullptr;
  const std::size_t offset = index % slots_per_chunk * (sizeof(SlotHeader) + object_bytes_);
  void* object = chunks_[index / slots_per_chunk] + offset + sizeof(SlotHeader);
  return SlotHeader::of(object).stamp != 0 ? object : nullptr;
}

}  // namespace tessera

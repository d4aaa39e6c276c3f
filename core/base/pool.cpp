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
  const std::lock_guard guard{growth_};
  const std::uint32_t count = chunk_count_;
  if (count == most_chunks) throw std::bad_alloc();
  if (count == 0 || std::has_single_bit(count)) {
    // A reader may still use the smaller table, so that is kept, behind the end of the larger.
    const std::uint32_t room = std::max(1U, 2 * count);
    auto* larger = new std::byte*[room + 1];
    std::copy_n(chunks_.load(), count, larger);
    larger[room] = reinterpret_cast<std::byte*>(chunks_.load());
    chunks_ = larger;
  }
  const std::size_t slot_bytes = sizeof(SlotHeader) + object_bytes_;
  // Different workers' chunks must share no cache line.
  auto* chunk = new (std::align_val_t{128}) std::byte[slots_per_chunk * slot_bytes];
  for (std::uint32_t slot = slots_per_chunk; slot-- > 0;) {
    auto* header = new (chunk + slot * slot_bytes) SlotHeader{&empty, count * slots_per_chunk + slot, 0};
    empty.first = new (header + 1) void* {empty.first};
    ASAN_POISON_MEMORY_REGION(header + 1, object_bytes_);
  }
  chunks_[count] = chunk;
  chunk_count_ = count + 1;  // Publishes the chunk to `at`.
}

std::uint32_t SlotDirectory::capacity() const { return chunk_count_ * slots_per_chunk; }

void* SlotDirectory::at(std::uint32_t index) const {
  if (index / slots_per_chunk >= chunk_count_) return nullptr;
  const std::size_t offset = index % slots_per_chunk * (sizeof(SlotHeader) + object_bytes_);
  void* object = chunks_[index / slots_per_chunk] + offset + sizeof(SlotHeader);
  return SlotHeader::of(object).stamp != 0 ? object : nullptr;
}

}  // namespace tessera

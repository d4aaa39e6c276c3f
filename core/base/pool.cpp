#include "core/base/pool.hpp"

#include <algorithm>
#include <bit>

namespace tessera {
namespace {

constexpr std::uint32_t slots_per_chunk = 32;

// Leaves room for the predefined handles below the largest int.
constexpr std::uint32_t most_chunks = (1U << 30) / slots_per_chunk;

}  // namespace

void SlotPool::grow() {
  if (chunk_count_ == most_chunks) throw std::bad_alloc();
  if (chunk_count_ == 0 || std::has_single_bit(chunk_count_)) {
    auto* larger = new std::byte*[std::max(1U, 2 * chunk_count_)];
    std::copy_n(chunks_, chunk_count_, larger);
    delete[] std::exchange(chunks_, larger);
  }
  auto* chunk = new std::byte[slots_per_chunk * slot_bytes_];
  for (std::uint32_t slot = slots_per_chunk; slot-- > 0;) {
    free_ = new (chunk + slot * slot_bytes_) Header{free_, chunk_count_ * slots_per_chunk + slot};
    mark_free(free_ + 1);
  }
  chunks_[chunk_count_++] = chunk;
}

std::uint32_t SlotPool::capacity() const { return chunk_count_ * slots_per_chunk; }

void* SlotPool::at(std::uint32_t index) const {
  if (index / slots_per_chunk >= chunk_count_) return nullptr;
  void* object = chunks_[index / slots_per_chunk] + index % slots_per_chunk * slot_bytes_ + sizeof(Header);
  return holds(object) ? object : nullptr;
}

}  // namespace tessera

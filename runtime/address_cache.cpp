#include "runtime/address_cache.hpp"

#include <tessera/abi.h>

#include <algorithm>
#include <atomic>

#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

// An entry of the index has a record's offset in its high bits, and its length plus 1 in the low. 0 is none.
constexpr int length_bits = 31;
constexpr std::uint64_t length_mask = (std::uint64_t{1} << length_bits) - 1;

// The region holds the count of the heap's used bytes, the index by rank, and the heap. Only used pages cost
// memory.
struct Cache {
  using Word = std::atomic<std::uint64_t>;

  Word& used() const { return *static_cast<Word*>(region); }
  Word& entry_of(int rank) const { return static_cast<Word*>(region)[1 + rank]; }
  bool fits(std::uint64_t offset, std::size_t length) const { return offset + length <= heap_bytes; }

  // A record that does not fit the heap has a region of its own.
  char* bytes_of(int owner, std::uint64_t offset, std::size_t length) const {
    if (fits(offset, length)) return static_cast<char*>(region) + index_bytes + offset;
    return static_cast<char*>(member().arena.named_region(fmt::format("pmi_record_{}", owner), length));
  }

  std::size_t index_bytes = (size() + 1) * sizeof(Word);
  std::size_t heap_bytes = size() * std::size_t{2048};
  void* region = member().arena.named_region("pmi_records", index_bytes + heap_bytes);
};

}  // namespace

bool add_to_host_cache(int owner, std::string_view record) {
  const Cache cache;
  if (!cache.region || record.size() >= length_mask) return false;
  if (cache.entry_of(owner) != 0) return true;
  std::uint64_t offset = 0;
  if (!record.empty()) {
    offset = std::min<std::uint64_t>(cache.used().fetch_add(record.size()), cache.heap_bytes);
    if (!cache.fits(offset, record.size()) && owner != rank()) return false;
    char* bytes = cache.bytes_of(owner, offset, record.size());
    if (!bytes || member().arena.back_with_memory(bytes, record.size()) != MPI_SUCCESS) return false;
    record.copy(bytes, record.size());
  }
  // Publishes the copy to find_in_host_cache.
  cache.entry_of(owner).store(offset << length_bits | (record.size() + 1), std::memory_order_release);
  return true;
}

std::optional<std::string_view> find_in_host_cache(int owner) {
  const Cache cache;
  const std::uint64_t entry = cache.region ? cache.entry_of(owner).load(std::memory_order_acquire) : 0;
  if (entry == 0) return std::nullopt;
  const std::size_t length = (entry & length_mask) - 1;
  const char* bytes = cache.bytes_of(owner, entry >> length_bits, length);
  if (!bytes) throw std::bad_alloc();
  return std::string_view(bytes, length);
}

}  // namespace tessera::runtime

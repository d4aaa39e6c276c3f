#include "runtime/address_cache.hpp"

#include <tessera/abi.h>

#include <atomic>
#include <cstdint>

#include "runtime/job.hpp"

namespace tessera::runtime {
namespace {

// A place in the heap has its offset in the high bits and its length in the low. 0 is none.
constexpr int length_bits = 24;
constexpr std::uint64_t longest_card = (std::uint64_t{1} << length_bits) - 1;

// In shared memory: the heap's bytes in use, each rank's place, then the heap, which costs only what is used.
struct Cache {
  using Word = std::atomic<std::uint64_t>;

  std::size_t index_bytes = (size() + 1) * sizeof(Word);
  std::size_t heap_bytes = size() * std::size_t{2048};
  void* region = job_services().named_region("pmi_cards", index_bytes + heap_bytes);

  Word& used() const { return *static_cast<Word*>(region); }
  Word& place_of(int rank) const { return static_cast<Word*>(region)[1 + rank]; }
  char* heap() const { return static_cast<char*>(region) + index_bytes; }
};

}  // namespace

void keep_for_host(int rank, std::string_view card) {
  const Cache cache;
  if (!cache.region || card.size() > longest_card || cache.place_of(rank) != 0) return;
  const std::uint64_t offset = cache.used().fetch_add(card.size());
  if (offset + card.size() > cache.heap_bytes ||
      job_services().back_with_memory(cache.heap() + offset, card.size()) != MPI_SUCCESS)
    return;
  card.copy(cache.heap() + offset, card.size());
  // Publishes the copy to kept_for_host.
  cache.place_of(rank).store(offset << length_bits | card.size(), std::memory_order_release);
}

std::optional<std::string> kept_for_host(int rank) {
  const Cache cache;
  const std::uint64_t place = cache.region ? cache.place_of(rank).load(std::memory_order_acquire) : 0;
  if (place == 0) return std::nullopt;
  return std::string(cache.heap() + (place >> length_bits), place & longest_card);
}

}  // namespace tessera::runtime

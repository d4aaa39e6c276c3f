#include "engine/objects/communicator/context.hpp"

#include <tessera/job.h>

#include <tessera/keyed_hash.hpp>

#include "core/base/error.hpp"
#include "core/os/random.hpp"

namespace tessera {
namespace {

// With the traffic bits and the marks of provisional and random ids, this leaves 21 bits for the process.
constexpr unsigned counter_bits = 38;
constexpr unsigned random_bits = 59;
constexpr std::uint64_t ids_per_process = 1ULL << counter_bits;

constinit std::uint64_t ids_used = 0;

std::uint64_t place_among_random_ids(std::uint64_t chance, std::uint64_t size) {
  constexpr std::uint64_t first = 1ULL << random_bits;
  return first + chance % (first - size);
}

}  // namespace

ContextBlock ContextBlock::fresh(Rank own_rank_in_job, std::uint64_t size) {
  if (ids_used + size > ids_per_process)
    fail(MPI_ERR_OTHER, "this process has used up its 2^{} context ids", counter_bits);
  const std::uint64_t space = static_cast<std::uint64_t>(own_rank_in_job + 1) << counter_bits;
  return {space + std::exchange(ids_used, ids_used + size), size};
}

ContextBlock ContextBlock::random(std::uint64_t size) {
  return {place_among_random_ids(random_value<std::uint64_t>(), size), size};
}

ContextBlock ContextBlock::derived(ContextId base, std::uint64_t salt, std::uint64_t size) {
  constexpr std::uint8_t no_secret[TESSERA_SECRET_BYTES] = {};
  const std::uint64_t hash = plugin::keyed_hash(no_secret, {static_cast<std::uint64_t>(base), salt});
  return {place_among_random_ids(hash, size), size};
}

// Id 0 is that of a duplicate which has yet to get its own.
ContextBlock ContextBlock::initial() { return {1, ids_per_process - 1}; }

ContextBlock ContextBlock::take_block(std::uint64_t size) {
  return {std::exchange(next_, next_ + size), size};
}

}  // namespace tessera

#include "engine/comm/context.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <cerrno>

#include "core/error.hpp"

namespace tessera {
namespace {

// With the traffic bits and the marks of provisional and random ids, this leaves 21 bits for the process.
constexpr unsigned counter_bits = 38;
constexpr unsigned random_bits = 59;
constexpr std::uint64_t ids_per_process = 1ULL << counter_bits;

constinit std::uint64_t ids_used = 0;

}  // namespace

ContextBlock ContextBlock::fresh(Rank own_rank_in_job, std::uint64_t size) {
  if (ids_used + size > ids_per_process)
    fail(MPI_ERR_OTHER, "this process has used up its 2^{} context ids", counter_bits);
  const std::uint64_t space = static_cast<std::uint64_t>(own_rank_in_job + 1) << counter_bits;
  return {space + std::exchange(ids_used, ids_used + size), size};
}

ContextBlock ContextBlock::random(std::uint64_t size) {
  constexpr std::uint64_t first = 1ULL << random_bits;
  std::uint64_t place = 0;
  if (TEMP_FAILURE_RETRY(::getrandom(&place, sizeof place, 0)) != sizeof place)
    fail(MPI_ERR_OTHER, "cannot get random bytes for a context id");
  return {first + place % (first - size), size};
}

// Id 0 is that of a duplicate which has yet to get its own.
ContextBlock ContextBlock::initial() { return {1, ids_per_process - 1}; }

ContextBlock ContextBlock::take_block(std::uint64_t size) {
  return {std::exchange(next_, next_ + size), size};
}

}  // namespace tessera

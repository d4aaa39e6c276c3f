#include "bindings/c/environment_adapters.hpp"

#include <algorithm>
#include <bit>
#include <ctime>
#include <tessera/text.hpp>

#include "bindings/arguments/arguments.hpp"
#include "core/base/error.hpp"
#include "core/mca/parameters.hpp"
#include "runtime/neighbours.hpp"
#include "runtime/shared_heap.hpp"

namespace tessera {
namespace {

const Param<bool> shares_allocations{
    "mpi_alloc_mem_shared", true,
    "Let MPI_Alloc_mem give memory that the host's other ranks can map, so that long messages and windows in "
    "it need one copy and no system call. A forked child shares that memory too"};

double in_seconds(const timespec& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

}  // namespace

std::string_view library_version() { return "Tessera " TESSERA_VERSION " (MPI-5.0, standard ABI 1.0)"; }

double seconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return in_seconds(now);
}

double seconds_per_tick() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC, &resolution);
  return in_seconds(resolution);
}

std::size_t alignment_from(const KeyValues& hints) {
  constexpr std::size_t cache_line = 64;
  const auto text = hints.get("mpi_minimum_memory_alignment");
  if (!text) return cache_line;
  const std::size_t alignment = plugin::to_integer<std::size_t>(*text).value_or(0);
  if (!std::has_single_bit(alignment))
    fail(MPI_ERR_INFO_VALUE,
         "the info key mpi_minimum_memory_alignment is \"{}\", but must be a power of two", *text);
  return std::max(alignment, cache_line);
}

void* allocate_for_user(Count bytes, const KeyValues& hints) {
  if (bytes < 0) reject_negative("size", bytes, MPI_ERR_ARG);
  const auto size = static_cast<std::size_t>(bytes);
  const std::size_t alignment = alignment_from(hints);
  void* memory =
      shares_allocations && runtime::has_neighbours() ? runtime::allocate_shared(size, alignment) : nullptr;
  if (memory == nullptr && posix_memalign(&memory, alignment, size) != 0)
    fail(MPI_ERR_NO_MEM, "size is {}, which is more memory than there is", bytes);
  return memory;
}

void free_for_user(void* memory) {
  if (!runtime::free_shared(memory)) std::free(memory);
}

}  // namespace tessera

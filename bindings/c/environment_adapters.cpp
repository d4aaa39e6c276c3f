#include "bindings/c/environment_adapters.hpp"

#include <algorithm>
#include <bit>
#include <ctime>
#include <tessera/text.hpp>

#include "bindings/arguments/arguments.hpp"
#include "core/base/error.hpp"

namespace tessera {
namespace {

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
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment_from(hints), static_cast<std::size_t>(bytes)) != 0)
    fail(MPI_ERR_NO_MEM, "size is {}, which is more memory than there is", bytes);
  return memory;
}

}  // namespace tessera

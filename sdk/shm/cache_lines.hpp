// Ways around the cost of moving cache lines between cores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tessera/shm/copying.hpp>

namespace tessera::plugin {

// Takes a line back from its last reader before it is needed, by writing to a byte that is not in use. A hint
// to prefetch would not do: CPUs ignore it for a line that they hold already, even if only for reading.
inline void claim_line(void* unused_byte) { *static_cast<volatile std::byte*>(unused_byte) = std::byte{}; }

inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // Otherwise GCC may take the caller to have no effect, and drop it.
}

// A writer claims this much ahead at most; more would take longer than a peer takes to answer.
inline constexpr std::size_t most_claimed_bytes = 2048;

inline void claim_lines(std::byte* unused, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += cache_line) claim_line(unused + offset);
}

// Visits all of `count` places, a power of two, in an order that a reader's CPU cannot foresee. It would
// otherwise fetch the next lines, and so take them from the writer who has just claimed them.
constexpr std::uint32_t scattered(std::uint64_t number, std::uint32_t count) {
  const auto step = static_cast<std::uint32_t>(number % count);
  return step * (step + 1) / 2 % count;
}

// Tells the CPU that this thread only waits.
inline void relax_cpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace tessera::plugin

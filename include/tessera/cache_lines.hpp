// Ways to copy, and around the cost of moving cache lines between cores.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace tessera::plugin {

inline constexpr std::size_t cache_line = 64;

// Takes a line back from its last reader before it is needed, by spoiling a byte that nobody uses now. A hint
// to prefetch would not do: CPUs ignore it for a line that they hold already, even if only for reading.
inline void claim_line(void* unused_byte) { *static_cast<volatile std::byte*>(unused_byte) = std::byte{}; }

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

// The shortest messages are the commonest, and two overlapping moves cost them far less than a call.
inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (bytes >= 8 && bytes <= 16) {
    std::memcpy(to, from, 8);
    std::memcpy(to + bytes - 8, from + bytes - 8, 8);
  } else if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes != 0) {
    std::memcpy(to, from, bytes);
  }
}

// Like memcpy, but straight to memory, without first fetching the lines that it overwrites.
#ifdef __SSE2__
inline constexpr bool can_bypass_caches = true;

inline void copy_past_caches(std::byte* to, const std::byte* from, std::size_t bytes) {
  std::size_t offset = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % cache_line);
  std::memcpy(to, from, offset);
  for (; offset + cache_line <= bytes; offset += cache_line) {
    const auto* source = reinterpret_cast<const __m128i*>(from + offset);
    auto* target = reinterpret_cast<__m128i*>(to + offset);
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part) _mm_stream_si128(target + part, _mm_loadu_si128(source + part));
  }
  std::memcpy(to + offset, from + offset, bytes - offset);
  _mm_sfence();  // Such stores are not ordered with later ones by themselves.
}
#else
inline constexpr bool can_bypass_caches = false;

inline void copy_past_caches(std::byte* to, const std::byte* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}
#endif

// Tells the CPU that this thread only waits.
inline void relax_cpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace tessera::plugin

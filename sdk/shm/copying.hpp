// Copies to and from memory that another core has just used, or is about to.
//
// The C library's memcpy is tuned for lines that one core keeps to itself. Here the time goes to waiting for
// lines, which the CPU fetches ahead best for a plain loop of loads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tessera/shm/cpu_features.hpp>

namespace tessera::plugin {

inline constexpr std::size_t cache_line = 64;

#ifdef CPU_FEATURE_ACTIVE
inline constexpr bool can_bypass_caches = true;

namespace detail {

using HalfLine [[gnu::vector_size(cache_line / 2), gnu::may_alias, gnu::aligned(1)]] = char;

inline bool has_wide_moves() {
  static const bool answer = CPU_FEATURE_ACTIVE(AVX2);
  return answer;
}

[[gnu::target("avx2"), gnu::always_inline]] inline void move_line(std::byte* to, const std::byte* from) {
  const HalfLine low = reinterpret_cast<const HalfLine*>(from)[0];
  const HalfLine high = reinterpret_cast<const HalfLine*>(from)[1];
  reinterpret_cast<HalfLine*>(to)[0] = low;
  reinterpret_cast<HalfLine*>(to)[1] = high;
  asm("");  // Keeps the compiler from turning a loop of these into a call of memcpy.
}

// At least a line. The first and the last may overlap their neighbours, so that all others are aligned.
// A CPU fetches only so far ahead in one stream, too little for a distant cache, so there are several.
[[gnu::target("avx2"), gnu::noinline]] inline void move_lines(std::byte* to, const std::byte* from,
                                                              std::size_t bytes) {
  constexpr std::size_t streams = 3;
  constexpr std::size_t step = 2 * cache_line;
  constexpr std::size_t shortest_stream = 2048;
  move_line(to, from);
  std::size_t offset = -reinterpret_cast<std::uintptr_t>(to) % cache_line;
  if (bytes > streams * shortest_stream) {
    const std::size_t distance = (bytes - offset) / (streams * step) * step;
    for (const std::size_t end = offset + distance; offset < end; offset += step) {
#pragma GCC unroll streams
      for (std::size_t stream = 0; stream < streams; ++stream) {
        const std::size_t place = offset + stream * distance;
        move_line(to + place, from + place);
        move_line(to + place + cache_line, from + place + cache_line);
      }
    }
    offset += (streams - 1) * distance;
  }
  for (; offset + cache_line <= bytes; offset += cache_line) move_line(to + offset, from + offset);
  move_line(to + bytes - cache_line, from + bytes - cache_line);
}

// `to` and `bytes` are whole lines.
[[gnu::target("avx2"), gnu::noinline]] inline void stream_lines(std::byte* to, const std::byte* from,
                                                                std::size_t bytes) {
  for (std::size_t half = 0; half < bytes / sizeof(HalfLine); ++half)
    asm("vmovntdq %1, %0"
        : "=m"(reinterpret_cast<HalfLine*>(to)[half])
        : "x"(reinterpret_cast<const HalfLine*>(from)[half]));
  asm volatile("sfence" ::: "memory");  // Such stores are not ordered with later ones by themselves.
}

}  // namespace detail

[[gnu::noinline]] inline void copy_long(std::byte* to, const std::byte* from, std::size_t bytes) {
  // No message fragment is longer, and memcpy has its own methods for what outgrows the caches.
  constexpr std::size_t longest = 256 * 1024;
  if (bytes >= cache_line && bytes <= longest && detail::has_wide_moves())
    return detail::move_lines(to, from, bytes);
  std::memcpy(to, from, bytes);
}

// Like memcpy, but straight to memory, without first fetching the lines that it overwrites.
inline void copy_past_caches(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (!detail::has_wide_moves()) return void(std::memcpy(to, from, bytes));
  const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % cache_line);
  const std::size_t end = head + (bytes - head) / cache_line * cache_line;
  std::memcpy(to, from, head);
  std::memcpy(to + end, from + end, bytes - end);
  detail::stream_lines(to + head, from + head, end - head);
}
#else
inline constexpr bool can_bypass_caches = false;

inline void copy_long(std::byte* to, const std::byte* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}

inline void copy_past_caches(std::byte* to, const std::byte* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}
#endif

// The shortest messages are the commonest, and two overlapping moves cost them far less than a call.
inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t shortest_long = 2048;
  if (bytes >= 8 && bytes <= 16) {
    std::memcpy(to, from, 8);
    std::memcpy(to + bytes - 8, from + bytes - 8, 8);
  } else if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes >= shortest_long) {
    copy_long(to, from, bytes);
  } else if (bytes != 0) {
    asm("" : "+r"(bytes));  // Knowing a bound, GCC would use a string instruction, which is slow to start.
    std::memcpy(to, from, bytes);
  }
}

}  // namespace tessera::plugin

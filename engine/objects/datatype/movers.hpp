// The kernels that copy runs to and from their packed form. A call of memcpy costs more than a short run, so
// those are moved in words whose width is fixed at compile time.
#pragma once

#include <cstddef>
#include <cstring>

#include "core/base/object.hpp"

namespace tessera {

enum class Direction { pack, unpack };

template <Direction direction>
class Copier {
 public:
  explicit Copier(const std::byte* packed) : packed_{const_cast<std::byte*>(packed)} {}

  [[gnu::always_inline]] void run(std::byte* address, Count length) {
    std::byte* packed = std::exchange(packed_, packed_ + length);
    if (length > 32 || length < 4)
      move(address, packed, length);
    else if (length >= 16)
      move_ends<16>(address, packed, length);
    else if (length >= 8)
      move_ends<8>(address, packed, length);
    else
      move_ends<4>(address, packed, length);
  }

  template <class Places>
  [[gnu::noinline]] void runs(Places places, Count first, Count last, Count length) {
    std::byte* packed = std::exchange(packed_, packed_ + (last - first) * length);
    if (length < 2) return move_runs<1>(places, first, last, packed, length);
    if (length < 4) return move_runs<2>(places, first, last, packed, length);
    if (length < 8) return move_runs<4>(places, first, last, packed, length);
    if (length < 16) return move_runs<8>(places, first, last, packed, length);
    if (length < 32) return move_runs<16>(places, first, last, packed, length);
    if (length < 64) return move_runs<32>(places, first, last, packed, length);
    for (Count index = first; index < last; ++index, packed += length) move(places[index], packed, length);
  }

 private:
  [[gnu::always_inline]] static void move(std::byte* address, std::byte* packed, Count length) {
    if constexpr (direction == Direction::pack)
      std::memcpy(packed, address, length);
    else
      std::memcpy(address, packed, length);
  }

  // Two words, which may overlap, cover any length from one word to two.
  template <Count width>
  [[gnu::always_inline]] static void move_ends(std::byte* address, std::byte* packed, Count length) {
    move(address, packed, width);
    move(address + length - width, packed + length - width, width);
  }

  template <Count width, class Places>
  static void move_runs(Places places, Count index, Count last, std::byte* packed, Count length) {
    if (width > 1 && length != width) {
      for (; index < last; ++index, packed += length) move_ends<width>(places[index], packed, length);
      return;
    }
    for (; index + 4 <= last; index += 4, packed += 4 * width) {
      move_two<width>(places[index], places[index + 1], packed);
      move_two<width>(places[index + 2], places[index + 3], packed + 2 * width);
    }
    for (; index < last; ++index, packed += width) move(places[index], packed, width);
  }

  template <Count width>
  [[gnu::always_inline]] static void move_two(std::byte* first, std::byte* second, std::byte* packed) {
    if constexpr (direction == Direction::pack && width == 8) {
      // Packed bytes often go to lines that another core holds, where each store waits: one wide store is
      // cheaper than two.
      using Words [[gnu::vector_size(16)]] = std::uint64_t;
      std::uint64_t low = 0;
      std::uint64_t high = 0;
      std::memcpy(&low, first, width);
      std::memcpy(&high, second, width);
      const Words both{low, high};
      std::memcpy(packed, &both, sizeof both);
    } else {
      move(first, packed, width);
      move(second, packed + width, width);
    }
  }

  std::byte* packed_;
};

}  // namespace tessera

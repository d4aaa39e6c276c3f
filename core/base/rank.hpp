// Ranks and tags, which MPI passes as ints, and which here cannot be taken for each other.
#pragma once

#include <tessera/abi.h>

#include <functional>
#include <type_traits>

namespace tessera {

// A place in a group, or one of MPI's special ranks. It converts to and from an int, as ranks index arrays
// and are computed with. A tag, a process id or a size needs a cast.
class Rank {
 public:
  Rank() = default;

  template <class Int>
  requires std::is_convertible_v<Int, int> &&
      (std::is_arithmetic_v<Int> || std::is_enum_v<Int>)constexpr explicit(sizeof(Int) != sizeof(int) ||
                                                                           std::is_same_v<Int, unsigned>)
          Rank(Int value)
      : value_{static_cast<int>(value)} {}

  constexpr operator int() const { return value_; }

  constexpr Rank& operator++() { return *this = value_ + 1; }
  constexpr Rank& operator--() { return *this = value_ - 1; }

 private:
  int value_;
};

constexpr int format_as(Rank rank) { return rank; }  // For fmt.

enum class Tag : int {};
inline constexpr Tag any_tag{MPI_ANY_TAG};

constexpr int to_int(Tag tag) { return static_cast<int>(tag); }

}  // namespace tessera

template <>
struct std::hash<tessera::Rank> : hash<int> {};

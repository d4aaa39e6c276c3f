// What the predefined types are, as far as arithmetic and external32 care.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tessera {

// The standard's groups of types, which decide what operators apply.
enum class Family : std::uint8_t {
  other,    // Text, packed data, and mixtures of predefined types.
  integer,  // Of any language.
  real,
  complex,
  logical,
  byte,
  pair,
};

// How a value is held in memory. A complex number's width is that of each part.
enum class Representation : std::uint8_t {
  none,
  int8,
  int16,
  int32,
  int64,
  int128,
  uint8,
  uint16,
  uint32,
  uint64,
  real16,
  bfloat16,  // The upper half of a real32.
  real32,
  real64,
  long_double,
  real128,
  complex16,
  complex32,
  complex64,
  complex_long_double,
  complex128,
  short_int,
  int_int,
  long_int,
  float_int,
  double_int,
  long_double_int,
  float_float,
  double_double,
  other_pair,
};

inline constexpr std::size_t representation_count = static_cast<std::size_t>(Representation::other_pair) + 1;

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

#ifdef __x86_64__
using Real16 = _Float16;
using Real128 = __float128;
#else
using Real16 = __fp16;
using Real128 = long double;
#endif

// Lets a value be read and written wherever a datatype puts it.
template <class T>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  T value;
};

template <class Value, class Index>
struct ValueAndIndex {
  Value value;
  Index index;
};

}  // namespace tessera

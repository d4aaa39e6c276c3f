// Kernels that treat each number alone, written once for registers of any width.
//
// Files with different instruction sets include this. All of it is private to each, and it calls no inline
// function from elsewhere, since the linker could then give one file's copy to all.
#pragma once

#include "engine/objects/op/kernel.hpp"
#include "engine/objects/op/short_reals.hpp"

namespace tessera {

Kernel find_avx2_kernel(Operation operation, Representation representation);
Kernel find_avx512_kernel(Operation operation, Representation representation);

namespace {

// T is a number or a vector of numbers.
template <Operation operation, class T>
[[gnu::always_inline]] inline T combine(T left, T right) {
  using enum Operation;
  if constexpr (operation == sum) return left + right;
  if constexpr (operation == product && sizeof(T) >= sizeof(int)) return left * right;
  if constexpr (operation == product && sizeof(T) < sizeof(int))
    return 1U * left * right;  // Not as ints, which overflow.
  if constexpr (operation == minimum) return right < left ? right : left;
  if constexpr (operation == maximum) return left < right ? right : left;
  if constexpr (operation == bit_and) return left & right;
  if constexpr (operation == bit_or) return left | right;
  if constexpr (operation == bit_xor) return left ^ right;
  if constexpr (operation == logical_and) return (left != 0 && right != 0) ? T{} + 1 : T{};
  if constexpr (operation == logical_or) return (left | right) != 0 ? T{} + 1 : T{};
  if constexpr (operation == logical_xor) return (left != 0) != (right != 0) ? T{} + 1 : T{};
}

template <Operation operation, class T>
[[gnu::always_inline]] inline void combine_at(const std::byte* left, const std::byte* right,
                                              std::byte* result, std::size_t offset) {
  reinterpret_cast<Unaligned<T>*>(result + offset)->value =
      combine<operation, T>(reinterpret_cast<const Unaligned<T>*>(left + offset)->value,
                            reinterpret_cast<const Unaligned<T>*>(right + offset)->value);
}

// A `width` of 0 asks for no vectors. An element has `parts` numbers.
template <Operation operation, class T, std::size_t width, std::size_t parts = 1>
void elementwise(const std::byte* left, const std::byte* right, std::byte* result, std::int64_t count) {
  const std::size_t bytes = static_cast<std::size_t>(count) * parts * sizeof(T);
  std::size_t offset = 0;
  if constexpr (width != 0) {
    using Vector [[gnu::vector_size(width)]] = T;
#pragma GCC unroll 4
    for (; offset + width <= bytes; offset += width)
      combine_at<operation, Vector>(left, right, result, offset);
  }
  for (; offset < bytes; offset += sizeof(T)) combine_at<operation, T>(left, right, result, offset);
}

template <class T, std::size_t width>
Kernel real_kernel(Operation operation) {
  using enum Operation;
  if (operation == sum) return elementwise<sum, T, width>;
  if (operation == product) return elementwise<product, T, width>;
  if (operation == minimum) return elementwise<minimum, T, width>;
  if (operation == maximum) return elementwise<maximum, T, width>;
  return nullptr;
}

// Takes one register of each operand. A float has more than twice the digits of either format, so rounding
// its sum or product again gives the nearest number.
template <Operation operation, class Format>
[[gnu::always_inline]] inline void combine_short_reals(const std::byte* left, const std::byte* right,
                                                       std::byte* result) {
  typename Format::Bits bits;
  __builtin_memcpy(&bits, left, sizeof bits);
  const auto lefts = Format::widen(bits);
  __builtin_memcpy(&bits, right, sizeof bits);
  const auto rights = Format::widen(bits);
  bits = Format::narrow(
      {combine<operation>(lefts.first, rights.first), combine<operation>(lefts.second, rights.second)});
  __builtin_memcpy(result, &bits, sizeof bits);
}

template <Operation operation, class Format, std::size_t parts = 1>
void elementwise_short(const std::byte* left, const std::byte* right, std::byte* result, std::int64_t count) {
  constexpr std::size_t width = sizeof(typename Format::Bits);
  const std::size_t bytes = static_cast<std::size_t>(count) * parts * sizeof(std::uint16_t);
  std::size_t offset = 0;
  for (; offset + width <= bytes; offset += width)
    combine_short_reals<operation, Format>(left + offset, right + offset, result + offset);
  if (offset == bytes) return;

  std::byte last_left[width] = {};
  std::byte last_right[width] = {};
  __builtin_memcpy(last_left, left + offset, bytes - offset);
  __builtin_memcpy(last_right, right + offset, bytes - offset);
  combine_short_reals<operation, Format>(last_left, last_right, last_left);
  __builtin_memcpy(result + offset, last_left, bytes - offset);
}

template <class Format>
Kernel short_real_kernel(Operation operation) {
  using enum Operation;
  if (operation == sum) return elementwise_short<sum, Format>;
  if (operation == product) return elementwise_short<product, Format>;
  if (operation == minimum) return elementwise_short<minimum, Format>;
  if (operation == maximum) return elementwise_short<maximum, Format>;
  return nullptr;
}

// Only comparisons depend on the sign. The other operations are unsigned, so that they wrap around.
template <class T, class Unsigned, std::size_t width>
Kernel integer_kernel(Operation operation) {
  using enum Operation;
  if (operation == minimum) return elementwise<minimum, T, width>;
  if (operation == maximum) return elementwise<maximum, T, width>;
  if (operation == sum) return elementwise<sum, Unsigned, width>;
  if (operation == product) return elementwise<product, Unsigned, width>;
  if (operation == bit_and) return elementwise<bit_and, Unsigned, width>;
  if (operation == bit_or) return elementwise<bit_or, Unsigned, width>;
  if (operation == bit_xor) return elementwise<bit_xor, Unsigned, width>;
  if (operation == logical_and) return elementwise<logical_and, Unsigned, width>;
  if (operation == logical_or) return elementwise<logical_or, Unsigned, width>;
  if (operation == logical_xor) return elementwise<logical_xor, Unsigned, width>;
  return nullptr;
}

// Null where vectors do not help. That includes complex products: wider instruction sets would fuse their
// multiplications and additions, and so round differently.
template <std::size_t width>
Kernel find_vector_kernel(Operation operation, Representation representation) {
  using enum Representation;
  if (representation == int8) return integer_kernel<std::int8_t, std::uint8_t, width>(operation);
  if (representation == int16) return integer_kernel<std::int16_t, std::uint16_t, width>(operation);
  if (representation == int32) return integer_kernel<std::int32_t, std::uint32_t, width>(operation);
  if (representation == int64) return integer_kernel<std::int64_t, std::uint64_t, width>(operation);
  if (representation == uint8) return integer_kernel<std::uint8_t, std::uint8_t, width>(operation);
  if (representation == uint16) return integer_kernel<std::uint16_t, std::uint16_t, width>(operation);
  if (representation == uint32) return integer_kernel<std::uint32_t, std::uint32_t, width>(operation);
  if (representation == uint64) return integer_kernel<std::uint64_t, std::uint64_t, width>(operation);
  if (representation == real16) return short_real_kernel<Float16<width>>(operation);
  if (representation == bfloat16) return short_real_kernel<BFloat16<width>>(operation);
  if (representation == real32) return real_kernel<float, width>(operation);
  if (representation == real64) return real_kernel<double, width>(operation);
  if (operation != Operation::sum) return nullptr;
  if (representation == complex16) return elementwise_short<Operation::sum, Float16<width>, 2>;
  if (representation == complex32) return elementwise<Operation::sum, float, width, 2>;
  if (representation == complex64) return elementwise<Operation::sum, double, width, 2>;
  return nullptr;
}

}  // namespace
}  // namespace tessera

// The two formats of real numbers with 16 bits. Each widens a register of them to two registers of floats,
// and narrows those again, to the nearest number or else the even one. A NaN stays one, and becomes quiet.
//
// Like elementwise.hpp, this is private to each file that includes it.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace tessera {
namespace {

template <class T, std::size_t width>
struct VectorOf {
  using Type [[gnu::vector_size(width)]] = T;
};

template <std::size_t width>
struct Registers {
  using Bits = typename VectorOf<std::uint32_t, width>::Type;
  using Integers = typename VectorOf<std::int32_t, width>::Type;
  using Floats = typename VectorOf<float, width>::Type;

  // Which number goes where is up to the format.
  struct Widened {
    Floats first;
    Floats second;
  };
};

// A sign, 8 bits of exponent and 7 of fraction.
template <std::size_t width>
struct BFloat16 {
  using Bits = typename Registers<width>::Bits;
  using Floats = typename Registers<width>::Floats;
  using Widened = typename Registers<width>::Widened;

  static Widened widen(Bits bits) {
    return {reinterpret_cast<Floats>(bits << 16), reinterpret_cast<Floats>(bits & 0xffff0000)};
  }

  static Bits narrow(Widened numbers) {
    return rounded(numbers.first) >> 16 | (rounded(numbers.second) & 0xffff0000);
  }

 private:
  // The result is in the upper half of each lane.
  static Bits rounded(Floats numbers) {
    const auto bits = reinterpret_cast<Bits>(numbers);
    // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
    return numbers != numbers ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
  }
};

// IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction. No step has a subnormal float, which
// would be slow, and zero in a program built with -ffast-math.
template <std::size_t width>
struct Float16 {
  using Bits = typename Registers<width>::Bits;
  using Integers = typename Registers<width>::Integers;
  using Floats = typename Registers<width>::Floats;
  using Widened = typename Registers<width>::Widened;

  static Widened widen(Bits bits) { return {widen_lower_halves(bits), widen_lower_halves(bits >> 16)}; }

  static Bits narrow(Widened numbers) {
    return narrow_to_lower_halves(numbers.first) | narrow_to_lower_halves(numbers.second) << 16;
  }

 private:
  static constexpr int further_digits = 13;              // Of a float.
  static constexpr int further_bias = (127 - 15) << 23;  // Of a float's exponent.
  static constexpr int smallest_normal = 0x400;
  static constexpr int infinity = 0x7c00;
  static constexpr int quiet_nan = 0x7e00;
  static constexpr int infinite_float = 0x7f800000;

  static Floats widen_lower_halves(Bits bits) {
    const auto magnitude = reinterpret_cast<Integers>(bits & 0x7fff);
    const Integers shifted = magnitude << further_digits;
    const auto subnormal = reinterpret_cast<Integers>(__builtin_convertvector(magnitude, Floats) * 0x1p-24F);
    const Integers finite = magnitude < smallest_normal ? subnormal : shifted + further_bias;
    const Integers any = magnitude < infinity ? finite : shifted | infinite_float;
    return reinterpret_cast<Floats>(reinterpret_cast<Bits>(any) | (bits & 0x8000) << 16);
  }

  static Bits narrow_to_lower_halves(Floats numbers) {
    const auto bits = reinterpret_cast<Bits>(numbers);
    const auto magnitude = reinterpret_cast<Integers>(bits & 0x7fffffff);
    const Integers kept = magnitude >> further_digits;
    const Integers normal = (magnitude - further_bias + 0xfff + (kept & 1)) >> further_digits;
    // Floats just above one half are as far apart as subnormal numbers, so the addition does the rounding.
    const Integers subnormal =
        reinterpret_cast<Integers>(reinterpret_cast<Floats>(magnitude) + 0.5F) & (2 * smallest_normal - 1);
    const Integers finite = normal < smallest_normal ? subnormal : normal;
    const Integers number = finite < infinity ? finite : Integers{} + infinity;
    const Integers any = magnitude > infinite_float ? (kept & (smallest_normal - 1)) | quiet_nan : number;
    return reinterpret_cast<Bits>(any) | (bits >> 16 & 0x8000);
  }
};

// These instruction sets convert binary16 themselves.
#if defined(__AVX512F__)
template <>
struct Float16<64> {
  using Bits = __m512i;
  using Widened = Registers<64>::Widened;

  // The forms without a mask make GCC 12 warn of an uninitialized value in its own header.
  static constexpr __mmask16 all = 0xffff;

  static Widened widen(Bits bits) {
    return {_mm512_maskz_cvtph_ps(all, __builtin_shufflevector(bits, bits, 0, 1, 2, 3)),
            _mm512_maskz_cvtph_ps(all, __builtin_shufflevector(bits, bits, 4, 5, 6, 7))};
  }

  static Bits narrow(Widened numbers) {
    const __m256i first = _mm512_maskz_cvtps_ph(all, numbers.first, _MM_FROUND_TO_NEAREST_INT);
    const __m256i second = _mm512_maskz_cvtps_ph(all, numbers.second, _MM_FROUND_TO_NEAREST_INT);
    return __builtin_shufflevector(first, second, 0, 1, 2, 3, 4, 5, 6, 7);
  }
};
#elif defined(__AVX2__) && defined(__F16C__)
template <>
struct Float16<32> {
  using Bits = __m256i;
  using Widened = Registers<32>::Widened;

  static Widened widen(Bits bits) {
    return {_mm256_cvtph_ps(_mm256_castsi256_si128(bits)),
            _mm256_cvtph_ps(_mm256_extracti128_si256(bits, 1))};
  }

  static Bits narrow(Widened numbers) {
    return _mm256_set_m128i(_mm256_cvtps_ph(numbers.second, _MM_FROUND_TO_NEAREST_INT),
                            _mm256_cvtps_ph(numbers.first, _MM_FROUND_TO_NEAREST_INT));
  }
};
#endif

}  // namespace
}  // namespace tessera

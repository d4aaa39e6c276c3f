#include "engine/objects/op/kernel.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <bit>
#include <tessera/shm/cpu_features.hpp>

#include "engine/objects/op/elementwise.hpp"

namespace tessera {
namespace {

template <class T>
T load(const std::byte* address) {
  return reinterpret_cast<const Unaligned<T>*>(address)->value;
}

template <class T>
void store(std::byte* address, T value) {
  reinterpret_cast<Unaligned<T>*>(address)->value = value;
}

template <class Part>
void complex_product(const std::byte* left, const std::byte* right, std::byte* result, std::int64_t count) {
  constexpr std::size_t half = sizeof(Part);
  for (; count > 0; --count, left += 2 * half, right += 2 * half, result += 2 * half) {
    const Part left_real = load<Part>(left);
    const Part left_imaginary = load<Part>(left + half);
    const Part right_real = load<Part>(right);
    const Part right_imaginary = load<Part>(right + half);
    store<Part>(result, left_real * right_real - left_imaginary * right_imaginary);
    store<Part>(result + half, left_real * right_imaginary + left_imaginary * right_real);
  }
}

template <class Part>
Kernel complex_kernel(Operation operation) {
  if (operation == Operation::sum) return elementwise<Operation::sum, Part, 0, 2>;
  return operation == Operation::product ? complex_product<Part> : nullptr;
}

// Goes member by member, since a pair's padding is not part of the buffer.
template <Operation operation, class Value, class Index>
void locate(const std::byte* left, const std::byte* right, std::byte* result, std::int64_t count) {
  using Pair = ValueAndIndex<Value, Index>;
  constexpr std::size_t index = offsetof(Pair, index);
  for (; count > 0; --count, left += sizeof(Pair), right += sizeof(Pair), result += sizeof(Pair)) {
    const Pair first{load<Value>(left), load<Index>(left + index)};
    const Pair second{load<Value>(right), load<Index>(right + index)};
    const bool better =
        operation == Operation::minimum_location ? second.value < first.value : first.value < second.value;
    const Pair& winner =
        better || (first.value == second.value && second.index < first.index) ? second : first;
    store(result, winner.value);
    store(result + index, winner.index);
  }
}

template <class Value, class Index>
Kernel pair_kernel(Operation operation) {
  using enum Operation;
  if (operation == minimum_location) return locate<minimum_location, Value, Index>;
  return operation == maximum_location ? locate<maximum_location, Value, Index> : nullptr;
}

Kernel find_scalar_kernel(Operation operation, Representation representation) {
  using enum Representation;
  if (representation == int128) return integer_kernel<Int128, Uint128, 0>(operation);
  if (representation == long_double) return real_kernel<long double, 0>(operation);
  if (representation == real128) return real_kernel<Real128, 0>(operation);
  if (representation == complex16) return complex_kernel<Real16>(operation);
  if (representation == complex32) return complex_kernel<float>(operation);
  if (representation == complex64) return complex_kernel<double>(operation);
  if (representation == complex_long_double) return complex_kernel<long double>(operation);
  if (representation == complex128) return complex_kernel<Real128>(operation);
  if (representation == short_int) return pair_kernel<short, int>(operation);
  if (representation == int_int) return pair_kernel<int, int>(operation);
  if (representation == long_int) return pair_kernel<long, int>(operation);
  if (representation == float_int) return pair_kernel<float, int>(operation);
  if (representation == double_int) return pair_kernel<double, int>(operation);
  if (representation == long_double_int) return pair_kernel<long double, int>(operation);
  if (representation == float_float) return pair_kernel<float, float>(operation);
  if (representation == double_double) return pair_kernel<double, double>(operation);
  return nullptr;
}

Kernel find_widest_kernel(Operation operation, Representation representation,
                          [[maybe_unused]] InstructionSet instructions) {
#ifdef __x86_64__
  if (instructions == InstructionSet::avx512) return find_avx512_kernel(operation, representation);
  if (instructions == InstructionSet::avx2) return find_avx2_kernel(operation, representation);
#endif
  return find_vector_kernel<16>(operation, representation);
}

template <class T>
bool is_less_as(const std::byte* left, const std::byte* right) {
  return load<T>(left) < load<T>(right);
}

float load_bfloat16(const std::byte* address) {
  return std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(address)} << 16);
}

#ifdef __x86_64__
bool converts_float16() {
#ifdef CPU_FEATURE_PRESENT
  return CPU_FEATURE_ACTIVE(F16C);
#else
  // An older C library does not tell, and Clang's __builtin_cpu_supports does not know this feature.
  static const bool has_it = [] {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_F16C) != 0;
  }();
  return has_it;
#endif
}
#endif

}  // namespace

InstructionSet best_instruction_set() {
#ifdef __x86_64__
  // The C library has asked the CPU already. Asking again costs a trap in a virtual machine.
  if (CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512DQ) &&
      CPU_FEATURE_ACTIVE(AVX512VL))
    return InstructionSet::avx512;
  if (CPU_FEATURE_ACTIVE(AVX2) && converts_float16()) return InstructionSet::avx2;
#endif
  return InstructionSet::portable;
}

Kernel find_kernel(Operation operation, Representation representation, InstructionSet instructions) {
  const Kernel kernel = find_widest_kernel(operation, representation, instructions);
  return kernel != nullptr ? kernel : find_scalar_kernel(operation, representation);
}

bool is_less(Representation representation, const std::byte* left, const std::byte* right) {
  using enum Representation;
  if (representation == int8) return is_less_as<std::int8_t>(left, right);
  if (representation == int16) return is_less_as<std::int16_t>(left, right);
  if (representation == int32) return is_less_as<std::int32_t>(left, right);
  if (representation == int64) return is_less_as<std::int64_t>(left, right);
  if (representation == int128) return is_less_as<Int128>(left, right);
  if (representation == uint8) return is_less_as<std::uint8_t>(left, right);
  if (representation == uint16) return is_less_as<std::uint16_t>(left, right);
  if (representation == uint32) return is_less_as<std::uint32_t>(left, right);
  if (representation == uint64) return is_less_as<std::uint64_t>(left, right);
  if (representation == real16) return is_less_as<Real16>(left, right);
  if (representation == bfloat16) return load_bfloat16(left) < load_bfloat16(right);
  if (representation == real32) return is_less_as<float>(left, right);
  if (representation == real64) return is_less_as<double>(left, right);
  if (representation == long_double) return is_less_as<long double>(left, right);
  return is_less_as<Real128>(left, right);
}

}  // namespace tessera

// The loops behind the predefined operators.
#pragma once

#include "engine/objects/datatype/element.hpp"

namespace tessera {

enum class Operation : std::uint8_t {
  sum,
  product,
  minimum,
  maximum,
  bit_and,
  bit_or,
  bit_xor,
  logical_and,
  logical_or,
  logical_xor,
  minimum_location,
  maximum_location,
  replace,
  no_op,
  user,
};

// result[i] = left[i] op right[i] on C arrays of any alignment. `result` is one input or overlaps neither.
using Kernel = void (*)(const std::byte* left, const std::byte* right, std::byte* result, std::int64_t count);

// Each includes the earlier ones. All give the same bits, but for which of two NaNs survives a sum or
// product.
enum class InstructionSet : std::uint8_t { portable, avx2, avx512 };

InstructionSet best_instruction_set();

// Null where the operation has no meaning, and for pairs that have no name.
Kernel find_kernel(Operation operation, Representation representation, InstructionSet instructions);

// Compares two integers or reals, for the pairs that have no kernel.
bool is_less(Representation representation, const std::byte* left, const std::byte* right);

}  // namespace tessera

#pragma once

#include <mpi.h>

#include "buffer.hpp"

namespace generator {

// The model of a predefined operator: `result` becomes `result` op `operand`.
inline void combine(MPI_Op op, Element element, Values& result, const Values& operand) {
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * element.bytes);
  for (std::size_t index = 0; index < operand.size(); ++index) {
    std::uint64_t& value = result[index];
    if (op == MPI_SUM) value = (value + operand[index]) & mask;
    if (op == MPI_BXOR) value ^= operand[index];
    if (op == MPI_MAX && operand[index] > value) value = operand[index];
    if (op == MPI_REPLACE) value = operand[index];
  }
}

inline MPI_Op random_commutative_operator(Random& random) {
  return random.pick<MPI_Op>({MPI_SUM, MPI_BXOR, MPI_MAX});
}

}  // namespace generator

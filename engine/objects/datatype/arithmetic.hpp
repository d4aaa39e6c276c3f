// Arithmetic on the sizes and bounds of a type under construction, which refuses to overflow.
#pragma once

#include "core/base/error.hpp"
#include "core/base/object.hpp"

namespace tessera {

[[noreturn]] inline void reject_overflow(Count left, char operation, Count right) {
  fail(MPI_ERR_VALUE_TOO_LARGE, "the datatype is too large: {} {} {} does not fit 64 bits", left, operation,
       right);
}

inline Count checked_sum(Count left, Count right) {
  Count sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) reject_overflow(left, '+', right);
  return sum;
}

inline Count checked_difference(Count left, Count right) {
  Count difference = 0;
  if (__builtin_sub_overflow(left, right, &difference)) reject_overflow(left, '-', right);
  return difference;
}

inline Count checked_product(Count left, Count right) {
  Count product = 0;
  if (__builtin_mul_overflow(left, right, &product)) reject_overflow(left, '*', right);
  return product;
}

}  // namespace tessera

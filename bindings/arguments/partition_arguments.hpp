// Checks of the arguments of partitioned communication.
#pragma once

#include "bindings/arguments/data_arguments.hpp"
#include "core/base/error.hpp"

namespace tessera {

// The items of all partitions together.
inline Buffer checked_partitions(const char* name, const void* pointer, int partitions, Count count,
                                 const Datatype& type) {
  Count items = 0;
  if (__builtin_mul_overflow(count, partitions, &items)) reject_oversized(name, count, type);
  return checked_buffer(name, pointer, items, type);
}

}  // namespace tessera

// The shapes of the tables that are generated from another MPI's facts.
#pragma once

#include <tessera/abi.h>
#include <tessera/extensions.h>

#include <cstddef>
#include <cstdint>

#include "engine/objects/datatype/escaped_block_length.hpp"

namespace tessera::compat {

struct Pair {
  int native;
  int foreign;
};

struct PredefinedHandle {
  std::uintptr_t native;
  int integer;         // Its value in Fortran, which in MPICH is that in C too.
  const void* object;  // What it points to in Open MPI.
};

// Only its address matters, but a copy relocation in the program takes this many bytes.
template <std::size_t Bytes>
struct alignas(16) PredefinedObject {
  std::byte padding[Bytes];
};

namespace foreign {
template <class Native>
inline constexpr PredefinedHandle predefined[1] = {};  // The null handle comes first.
}  // namespace foreign

// Tessera's predefined handles are the numbers below this.
inline constexpr std::uintptr_t reserved_handles = 4096;

}  // namespace tessera::compat

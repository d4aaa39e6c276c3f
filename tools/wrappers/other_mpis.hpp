// Makefiles, and the flags of other libraries, often name another MPI's libraries. The wrapper replaces them
// with Tessera's.
#pragma once

#include "tools/wrappers/command.hpp"

namespace tessera::wrapper {

struct OwnArguments {
  Words words;
  bool named_fortran = false;  // One of the libraries that were taken out was for Fortran.
};

// Takes out other MPIs' libraries, in every way that a compiler or its linker can be given one.
OwnArguments without_other_mpis(std::span<const std::string> arguments);

}  // namespace tessera::wrapper

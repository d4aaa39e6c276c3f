// A process whose parts were built for different MPIs. They would call each other's functions, with handles
// that mean nothing there. Tessera's library and each drop-in library have this code.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace tessera::compat {

// A program, or a library that it has loaded.
struct Part {
  std::string path;
  std::vector<std::string> needed_libraries;
  bool has_own_header = false;  // Some of it was compiled with Tessera's mpi.h.
};

// Names each part with its MPI, and says how to fix that. Empty unless the parts were built for several MPIs.
std::string describe_mixture(std::span<const Part> parts);
std::string describe_own_mixture();

// The path of a loaded library that holds another MPI itself, and is no drop-in; null if there is none.
const char* find_loaded_mpi();

// Ends the process. `other_cause` is given if the libraries that the parts link to do not show the mixture.
[[noreturn]] void refuse_mixture(const std::string& other_cause);

}  // namespace tessera::compat

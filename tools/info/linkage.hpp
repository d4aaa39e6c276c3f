// Asks the system's loader what a binary would be linked with under mpiexec. Nothing of the binary is run.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace tessera::listing {

struct Linkage {
  bool is_dynamic = false;
  std::vector<std::string> libraries;  // Their paths.
  std::set<std::string> missing_libraries;
  std::set<std::string> missing_symbols;
};

Linkage linkage_of(const std::string& path);

}  // namespace tessera::listing

// Asks the system's loader what a binary would be linked with. Nothing of the binary is run.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace tessera::binaries {

struct Linkage {
  bool is_dynamic = false;
  std::vector<std::string> libraries;  // Their paths.
  std::set<std::string> missing_libraries;
  std::set<std::string> missing_symbols;
};

// `environment` has the NAME=VALUE entries that the binary would run with. Missing symbols are found only if
// it sets LD_WARN and LD_BIND_NOW.
Linkage linkage_of(const std::string& path, const std::vector<std::string>& environment);

}  // namespace tessera::binaries

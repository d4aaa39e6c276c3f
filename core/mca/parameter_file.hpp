// The syntax of parameter files and --tune files; docs/parameters.md describes it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/mca/setting.hpp"

namespace tessera::mca {

struct ParameterFile {
  std::vector<Setting> settings;
  std::vector<std::string> exports;  // From -x NAME[=VALUE], which only a --tune file may hold.
  std::vector<std::string> errors;   // Each names the file and the line.
};

ParameterFile parse_parameter_file(std::string_view bytes, std::string_view path, Source source);

}  // namespace tessera::mca

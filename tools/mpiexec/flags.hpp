// The table of mpiexec's flags.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tools/mpiexec/options.hpp"

namespace tessera::launcher {

// One use of a flag.
struct Use {
  const std::string& name;  // As typed.
  std::span<const std::string> values;
  Options& job;
  Program& program;  // The one that the flag stands before.

  const std::string& value() const { return values.front(); }
};

struct Flag {
  enum class Takes { nothing, value, pair, assignment /* NAME VALUE or NAME=VALUE */, app_file };

  std::string_view names;  // With spaces between. Each is accepted with one dash or two.
  Takes takes;
  void (*apply)(const Use& use);
};

// Refuses an unknown flag, and suggests the nearest.
const Flag& find_flag(std::string_view typed);

}  // namespace tessera::launcher

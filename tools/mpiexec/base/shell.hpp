#pragma once

#include <string>

namespace tessera::launcher {

struct ShellResult {
  std::string output;
  int wait_status = -1;  // It stays so if the shell cannot start.
};

// Runs the script to its end, and takes its standard output.
ShellResult run_in_shell(const std::string& script);

}  // namespace tessera::launcher

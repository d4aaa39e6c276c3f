#include "tools/mpiexec/base/shell.hpp"

#include <cstdio>

namespace tessera::launcher {

ShellResult run_in_shell(const std::string& script) {
  ShellResult result;
  FILE* pipe = ::popen(script.c_str(), "re");
  if (pipe == nullptr) return result;
  for (int letter = std::fgetc(pipe); letter != EOF; letter = std::fgetc(pipe))
    result.output += static_cast<char>(letter);
  result.wait_status = ::pclose(pipe);
  return result;
}

}  // namespace tessera::launcher

#include "tools/mpiexec/diagnosis/stacks.hpp"

#include <fmt/ranges.h>

#include <tessera/plm.hpp>

#include "core/os/installation.hpp"
#include "tools/mpiexec/base/shell.hpp"

namespace tessera::launcher {

Words stacks_of(const std::vector<pid_t>& processes) {
  if (processes.empty()) return {};
  const std::string command =
      fmt::format("exec {} --pids {}", plugin::shell_quoted(installation_prefix() + "/libexec/tessera_stack"),
                  fmt::join(processes, " "));
  const std::string output = run_in_shell(command).output;
  const std::vector<std::string_view> pieces = plugin::split(output, '\0');
  Words stacks(pieces.begin(), pieces.end() - 1);  // Each whole stack ends with a zero byte.
  stacks.resize(processes.size(), "\nno stack: tessera_stack has failed");
  return stacks;
}

}  // namespace tessera::launcher

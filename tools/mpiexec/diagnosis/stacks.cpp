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
  Words stacks(1);
  for (const char letter : run_in_shell(command).output) {
    if (letter == '\0') {
      stacks.emplace_back();
    } else {
      stacks.back() += letter;
    }
  }
  stacks.pop_back();
  stacks.resize(processes.size(), "\nno stack: tessera_stack has failed");
  return stacks;
}

}  // namespace tessera::launcher

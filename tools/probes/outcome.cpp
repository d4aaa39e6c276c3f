#include "tools/probes/outcome.hpp"

#include <sys/wait.h>

#include <tessera/plm.hpp>

#include "tools/mpiexec/base/refusal.hpp"
#include "tools/mpiexec/base/shell.hpp"

namespace tessera::probes {

double Outcome::number(const std::string& name) const {
  const auto value = values.find(name);
  return value != values.end() ? std::stod(value->second) : 0;
}

Words Outcome::all(const std::string& name) const {
  Words found;
  for (const auto& [key, value] : values)
    if (key == name) found.push_back(value);
  return found;
}

Outcome run(const Words& command, const std::string& input) {
  std::string script = "printf %s " + plugin::shell_quoted(input) + " |";
  for (const std::string& word : command) script += ' ' + plugin::shell_quoted(word);
  const auto [output, wait_status] = launcher::run_in_shell(script + " 2>&1");
  if (wait_status == -1) launcher::cannot("start mpiexec");

  Outcome outcome;
  outcome.succeeded = wait_status == 0;
  outcome.timed_out = WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == launcher::status::timed_out;
  for (const std::string& line : launcher::words_of(output, '\n')) {
    const std::size_t blank = line.find(' ');
    if (line.starts_with('@') && blank != line.npos) {
      outcome.values.emplace(line.substr(1, blank - 1), line.substr(blank + 1));
    } else {
      outcome.messages += launcher::printable(line) + '\n';
    }
  }
  return outcome;
}

}  // namespace tessera::probes

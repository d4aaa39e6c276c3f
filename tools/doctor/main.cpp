// Checks a cluster's hosts, and the links between them.
#include <algorithm>

#include "core/os/installation.hpp"
#include "core/os/messages.hpp"
#include "tools/doctor/examination.hpp"
#include "tools/doctor/report.hpp"
#include "tools/mpiexec/cli/settings.hpp"
#include "tools/mpiexec/placement/distribution.hpp"
#include "tools/mpiexec/supervisor/daemons.hpp"

namespace {

using namespace tessera;
using namespace tessera::launcher;

constexpr const char* help = R"(Usage: tessera_doctor [OPTION...]
Checks that jobs run on each host, and measures the links between hosts.
Without options it takes the scheduler's allocation, or else this host.
  --host LIST        hosts, as for mpiexec; also --hostfile FILE
  --mca NAME VALUE   set a parameter; mpiexec's -x, --prefix and -launcher work too
  --timeout SECONDS  how long one host or link may take (default 20)
  --json             print the result as JSON
  --help             print this
The status is 1 if a host or a link is broken, and 2 for a mistake in the options.
)";

int run(Words arguments) {
  const bool wants_json = std::erase(arguments, "--json") > 0;
  const std::string stand_in = "tessera_doctor";  // mpiexec's options need a program.
  arguments.push_back(stand_in);
  Options options = parse_command_line(arguments);
  if (options.action == Options::Action::help) return print(help);
  if (options.action == Options::Action::version)
    return print(fmt::format("tessera_doctor (Tessera) {}\n", tessera_version()));
  if (options.programs.front().command.front() != stand_in)
    refuse("unexpected \"{}\". Name hosts by --host or --hostfile.",
           options.programs.front().command.front());
  read_sources(options.parameters);
  apply_settings(options);

  plm::Launchers launchers;
  const doctor::Facts facts =
      doctor::examine(allocation_of(options, granted_hosts(options, launchers)), doctor::Jobs(options));
  const std::vector<doctor::Finding> findings = doctor::findings_in(facts);
  const int printing_status =
      print(wants_json ? doctor::as_json(facts, findings) : doctor::as_text(facts, findings));
  return std::ranges::any_of(findings, &doctor::Finding::is_broken) ? status::failed : printing_status;
}

}  // namespace

int main(int argc, char** argv) try {
  return run(Words(argv + 1, argv + argc));
} catch (const std::exception& error) {
  write_to_stderr(fmt::format("tessera_doctor: {}\n", error.what()));
  return status_of(error);
}

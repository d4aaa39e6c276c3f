// A plm component for an imaginary scheduler. Inside one of its jobs, EXAMPLE_NODEFILE names a file with a
// host name for each slot, and "example_run HOST COMMAND..." runs a command on one of those hosts.
// docs/plugins.md explains the parts.
#include <cstdlib>
#include <fstream>
#include <tessera/plm.hpp>

namespace {

using namespace tessera::plugin;

// Users set it as plm_example_agent.
const Param<const char*> agent{"agent", "example_run",
                               "The command that starts a daemon; if empty, ssh is used"};

class Scheduler {
 public:
  std::vector<GrantedHost> read_allocation() const {
    const char* path = std::getenv("EXAMPLE_NODEFILE");
    if (!path) return {};
    std::ifstream file(path);
    if (!file)
      throw std::runtime_error("cannot read the file that EXAMPLE_NODEFILE names. Unset it, or use --host.");
    std::vector<GrantedHost> hosts;
    for (std::string name; file >> name;) {
      if (!is_plain_name(name))
        throw std::runtime_error(std::string(path) + ": \"" + name + "\" is no host name.");
      hosts.push_back({name, 1, path});  // mpiexec adds up a host's slots.
    }
    return hosts;
  }

  DaemonCommand make_command(const tessera_plm_host& host, const Words& daemon) const {
    Words words = shell_words(*agent);
    if (words.empty()) return {.why_declined = "plm_example_agent is empty. Set it, or allow the plm ssh."};
    words.emplace_back(host.name);
    words.insert(words.end(), daemon.begin(), daemon.end());
    return {.words = words};
  }
};

constexpr tessera_plm table = plm_table<Scheduler>();

}  // namespace

// The priority is above that of ssh. Outside the scheduler's jobs, the plugin is not even loaded.
TESSERA_COMPONENT(.framework = "plm", .interface_version = TESSERA_PLM_VERSION, .name = "example",
                  .description = "An imaginary scheduler, as an example for plugin authors", .priority = 50,
                  .interface = &table, .needed_when = "environment:EXAMPLE_NODEFILE")

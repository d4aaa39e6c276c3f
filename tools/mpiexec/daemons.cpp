#include "tools/mpiexec/daemons.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/os/installation.hpp"
#include "core/shm/job_memory.hpp"
#include "tools/mpiexec/slurm.hpp"
#include "tools/mpiexec/surroundings.hpp"

namespace tessera::launcher {
namespace {

bool names_hosts(const Options& options) {
  return !options.hostfile.empty() ||
         std::any_of(options.programs.begin(), options.programs.end(),
                     [](const Program& program) { return !program.hosts.empty(); });
}

}  // namespace

std::string shell_quoted(std::string_view word) {
  if (!word.empty() &&
      lower_case(word).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789/._-+") == std::string::npos)
    return std::string(word);
  std::string quoted = "'";
  for (const char letter : word)
    quoted += letter == '\'' || letter == '!' ? fmt::format("'\\{}'", letter) : std::string(1, letter);
  return quoted + '\'';
}

Daemons::Daemons(const Options& options, Tree& tree)
    : options_(options), tree_(tree), names_{this_host_name()}, nodes_{{names_.front(), root}} {
  if (!names_hosts(options)) granted_ = slurm_allocation();
}

Node Daemons::reach(const Host& host) {
  if (const auto known = nodes_.find(host.name); known != nodes_.end()) return known->second;
  if (ssh_.empty()) configure();
  const Node node = vacant_.empty() ? static_cast<Node>(names_.size()) : *vacant_.begin();
  tree_.send(tree_.parent_of(node), StartDaemon{node, command_for(host)});
  if (vacant_.erase(node) == 0) names_.emplace_back();
  names_[node] = host.name;
  return nodes_[host.name] = node;
}

// Their places are filled first, from the top, so that the tree has no gap.
void Daemons::forget(Node top) {
  for (Node node = top; node < std::ssize(names_); ++node)
    if (tree_.is_at_or_below(node, top) && vacant_.insert(node).second) nodes_.erase(names_[node]);
}

// Not before it is needed, so that a job on one host reads no parameter file here.
void Daemons::configure() {
  const DaemonSettings settings = daemon_settings(options_.parameters);
  launcher_ = options_.launcher.empty() ? settings.launcher : options_.launcher;
  if (launcher_.empty() || launcher_ == "slurm") granted_ = slurm_allocation();
  if (launcher_.empty()) launcher_ = granted_.empty() ? "ssh" : "slurm";

  ssh_ = shell_words(settings.ssh_agent);
  ssh_.erase(std::find(ssh_.begin(), ssh_.end(), ":"), ssh_.end());  // Open MPI's list of alternatives.
  if (ssh_.empty()) ssh_ = launcher_ == "rsh" ? Words{"rsh"} : Words{"ssh", "-x", "-T"};
  for (std::string& word : shell_words(settings.ssh_arguments)) ssh_.push_back(std::move(word));

  Welcome welcome{
      .fan_out = settings.fan_out, .patience_seconds = settings.timeout_seconds, .verbose = settings.verbose};
  describe_surroundings(options_, welcome);
  tree_.configure(std::move(welcome));
}

// Nothing of the job's is on this command line.
Words Daemons::command_for(const Host& host) const {
  const std::string program =
      (options_.remote_prefix.empty() ? installation_prefix() : options_.remote_prefix) + "/bin/mpiexec";
  Words command = launcher_ == "fork"    ? Words{program}
                  : launcher_ == "slurm" ? through_srun(host, program)
                                         : through_ssh(host, program);
  command.emplace_back(daemon_flag);
  return command;
}

Words Daemons::through_ssh(const Host& host, const std::string& program) const {
  Words command = ssh_;
  if (!host.user.empty()) command.insert(command.end(), {"-l", host.user});
  if (!host.port.empty()) command.insert(command.end(), {"-p", host.port});
  command.insert(command.end(), {host.name, shell_quoted(program)});
  return command;
}

// A job step for each host, so that each daemon has standard streams of its own, and needs no port.
Words Daemons::through_srun(const Host& host, const std::string& program) const {
  const auto granted = std::find_if(granted_.begin(), granted_.end(), [&](const Host& known) {
    return lower_case(known.name) == lower_case(host.name);
  });
  if (granted == granted_.end())
    refuse("{}: \"{}\" is not in a Slurm allocation of this job. To reach it anyway, add \"-launcher ssh\".",
           host.origin, host.name);

  // These would have srun write into the channel, or confine the daemon to the share of a single task.
  Words command{"env"};
  for (const char* name :
       {"SLURM_LABELIO", "SLURM_STDOUTMODE", "SLURM_STDERRMODE", "SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK",
        "SLURM_TRES_PER_TASK", "SLURM_GPUS_PER_TASK", "SLURM_EXACT", "SLURM_DISTRIBUTION", "SLURM_HOSTFILE"})
    command.insert(command.end(), {"-u", name});
  command.insert(command.end(),
                 {"srun", "--nodelist=" + granted->name, "--nodes=1", "--ntasks=1", "--ntasks-per-node=1",
                  "--overlap", "--mpi=none", "--cpu-bind=none", "--export=ALL", "--input=all", "--unbuffered",
                  "--chdir=/", "--job-name=tessera", program});
  return command;
}

}  // namespace tessera::launcher

// mpiexec's command line, in Open MPI's dialect and in Hydra's.
#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/mca/launch_settings.hpp"
#include "tools/mpiexec/base/text.hpp"
#include "tools/mpiexec/cli/policy.hpp"
#include "tools/mpiexec/cli/rankfile.hpp"

namespace tessera::launcher {

struct EnvironmentOptions {
  std::optional<bool> inherit_all;
  Words passed;       // Names to inherit in any case. One that ends in '*' is a prefix.
  Words assignments;  // NAME=VALUE; the last of a name counts.
  bool uses_drop_ins = true;
};

// One part of a command line with colons.
struct Program {
  Words command;
  int ranks = 0;  // 0 if not given.
  std::string working_directory;
  std::string search_path;
  Hosts hosts;
  EnvironmentOptions environment;
};

struct OutputOptions {
  // In these, Hydra's %r, %g, %p, %h and %t stand for the rank, job, daemon, host and time.
  std::string label;
  std::string file_patterns[2];  // For output and for errors, which then go nowhere else.

  bool has_open_mpi_tag = false;
  bool timestamps = false;
  bool merge_errors = false;
  // Either of these gives each rank a file per stream.
  std::string folder;
  std::string file_stem;
  bool only_to_files = false;
};

// The ranks that run under gdb.
struct Debugging {
  bool all = false;
  std::vector<int> ranks{};
  bool is_interactive = false;

  bool includes(int rank) const { return all || std::ranges::binary_search(ranks, rank); }
};

// Makes mpiexec a daemon, if it is the only argument.
constexpr std::string_view daemon_flag = "--tessera-daemon";

struct Options {
  enum class Action { run, dry_run, help, version, daemon, server };

  // How ranks get their hosts from a hostfile or list.
  enum class HostOrder {
    by_slots,    // Each host's mentions add up, and its slots are filled.
    round_list,  // Each mention gets its count in turn, again and again.
    by_lines,    // The same with one rank for each.
  };

  // What the command line has decided, and parameters and variables therefore do not.
  enum class Topic { binding, mapping, ranking, cpu_set, ranks_per_host, none };

  static constexpr int no_rank = -1;
  static constexpr int all_ranks = -2;

  Action action = Action::run;
  std::vector<Program> programs;
  Hosts hostfile;
  Hosts default_hosts;  // A site's, for where no scheduler has granted any.
  HostOrder host_order = HostOrder::by_slots;
  bool has_machinefile = false;    // Intel MPI follows its lines as Hydra does, unlike those of other lists.
  bool binds_as_open_mpi = false;  // The binding was asked for in Open MPI's spelling.
  Rankfile rankfile;
  bool avoids_this_host = false;
  std::set<Topic> decided;
  std::string launcher;       // The value of -launcher; empty if not given.
  std::string remote_prefix;  // Tessera's prefix on other hosts; empty if it is the same as here.
  Policy policy;
  std::vector<std::optional<Pinning>> pinnings;  // By program, or none at all.
  int gpus_per_rank = 0;                         // 0 leaves the GPUs as they are.
  bool report_bindings = false;
  bool report_allocation = false;
  EnvironmentOptions environment;
  LaunchSettings parameters;
  OutputOptions output;
  Debugging debugging;
  bool shows_stacks = false;  // In the tables of where the ranks are.
  int input_rank = 0;
  std::optional<int> timeout_seconds;  // 0 is no limit.
  int universe_size = 0;               // 0 if not given.
};

// Reads the files that the arguments name. Where the dialects differ, the `program_name` mpiexec.hydra
// chooses Hydra's, and orterun Open MPI's. Throws a Refusal.
Options parse_command_line(const Words& arguments, std::string_view program_name = "mpiexec");

bool names_hosts(const Options& options);

int parse_timeout(std::string_view seconds, std::string_view source);

std::string_view help_text();

}  // namespace tessera::launcher

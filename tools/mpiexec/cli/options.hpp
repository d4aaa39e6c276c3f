// mpiexec's command line, in Open MPI's dialect and in Hydra's.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/mca/launch_settings.hpp"
#include "tools/mpiexec/base/text.hpp"
#include "tools/mpiexec/cli/hosts.hpp"
#include "tools/mpiexec/cli/policy.hpp"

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
  enum class Tag { none, open_mpi, hydra };

  Tag tag = Tag::none;
  bool timestamps = false;
  bool merge_errors = false;
  std::string folder;  // For a file per rank and stream.
  bool only_to_files = false;
};

// Makes mpiexec a daemon, if it is the only argument.
constexpr std::string_view daemon_flag = "--tessera-daemon";

struct Options {
  enum class Action { run, help, version, daemon, server };
  static constexpr int no_rank = -1;
  static constexpr int all_ranks = -2;

  Action action = Action::run;
  std::vector<Program> programs;
  Hosts hostfile;
  std::string launcher;       // The value of -launcher; empty if not given.
  std::string remote_prefix;  // Tessera's prefix on other hosts; empty if it is the same as here.
  Policy policy;
  bool report_bindings = false;
  EnvironmentOptions environment;
  LaunchSettings parameters;
  OutputOptions output;
  int input_rank = 0;
  std::optional<int> timeout_seconds;  // 0 is no limit.
  int universe_size = 0;               // 0 if not given.
};

// Reads the files that the arguments name. Throws a Refusal.
Options parse_command_line(const Words& arguments);

int parse_timeout(std::string_view seconds, std::string_view source);

std::string_view help_text();

}  // namespace tessera::launcher

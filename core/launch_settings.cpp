#include "core/launch_settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/immortal.hpp"
#include "core/installation.hpp"
#include "core/mca/parameter_file.hpp"
#include "core/mca/settings.hpp"
#include "core/mca/text.hpp"
#include "core/mca/value.hpp"
#include "core/parameters.hpp"

namespace tessera {
namespace {

using namespace mca;

const Param<const char*> launcher{
    "plm", "", "How mpiexec reaches other hosts: ssh or slurm; by default slurm in an allocation"};
const Param<const char*> ssh_agent{"plm_ssh_agent", "", "The command that stands in for \"ssh -x -T\""};
const Param<const char*> ssh_arguments{"plm_ssh_args", "", "More options for ssh"};
const Param<int> fan_out{
    "plm_fan_out", 32, "Most daemons that mpiexec, or one daemon, starts itself", {.minimum = 1}};
const Param<bool> no_tree{"plm_ssh_no_tree_spawn", false, "Start every daemon from mpiexec's own host"};
const Param<int> timeout{"plm_timeout",
                         30,
                         "Seconds of silence after which a host counts as lost",
                         {.minimum = 2, .maximum = 1'000'000}};
const Param<int> verbosity{"plm_base_verbose", 0,
                           "Above 0, mpiexec counts the requests of each host's ranks"};

// Each variable appears once, with the last value that it was given.
void set(std::vector<std::string>& entries, std::string_view prefix, std::string_view name,
         std::string_view value) {
  const std::string start = fmt::format("{}{}=", prefix, name);
  std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(start); });
  entries.push_back(start + std::string(value));
}

// The launcher reads it, since other hosts may not have the file.
void add_tune_file(std::vector<std::string>& entries, const std::string& path) {
  const std::optional<std::string> bytes = read_file(path);
  if (!bytes) fail(MPI_ERR_ARG, "cannot read the --tune file {}: {}", path, std::strerror(errno));
  const ParameterFile file = parse_parameter_file(*bytes, path, Source::tune_file);
  if (!file.errors.empty()) fail(MPI_ERR_ARG, "{}", join(file.errors, "\n  "));

  for (const Setting& setting : file.settings) {
    set(entries, variable::tuned, setting.name, setting.value);
    set(entries, variable::tuned_place, setting.name, setting.place);
  }
  for (const std::string& entry : file.exports) {
    const std::size_t equals = entry.find('=');
    const char* value = equals == entry.npos ? std::getenv(entry.c_str()) : &entry[equals + 1];
    if (value) set(entries, "", entry.substr(0, equals), value);
  }
}

Settings settings_of_ranks(const LaunchSettings& settings) {
  const std::vector<std::string> entries = environment_entries(settings);
  std::vector<const char*> environment;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view start(*entry, std::strcspn(*entry, "=") + 1);
    if (std::ranges::none_of(entries, [&](const std::string& own) { return own.starts_with(start); }))
      environment.push_back(*entry);
  }
  for (const std::string& entry : entries) environment.push_back(entry.c_str());
  environment.push_back(nullptr);
  return Settings::read(environment.data(), installation_prefix());
}

// Open MPI 4 has "rsh" where these names have "ssh".
const Setting* find_under_any_name(const Settings& settings, std::string name) {
  const Setting* ours = settings.find(name);
  if (name.starts_with("plm_ssh_")) name[std::strlen("plm_")] = 'r';
  const Setting* theirs = settings.find(name);
  return !ours || (theirs && theirs->source > ours->source) ? theirs : ours;
}

}  // namespace

std::vector<std::string> environment_entries(const LaunchSettings& settings) {
  std::vector<std::string> entries;
  for (const std::string& list : settings.tune_files)
    for (const std::string_view path : items(list, ",")) add_tune_file(entries, std::string(path));

  for (const auto& [name, value] : settings.command_line) {
    if (name.empty() || name.find_first_of("= \t\n") != name.npos)
      fail(MPI_ERR_ARG, "\"{}\" is no parameter name; write --mca NAME VALUE", name);
    set(entries, variable::ours, name, value);
    set(entries, variable::command_line, name, value);
  }

  std::string defaults;
  for (const auto& [name, value] : settings.computed_defaults) {
    if (value.find(';') != value.npos) fail(MPI_ERR_INTERN, "the default of {} holds a semicolon", name);
    defaults += fmt::format("{}={};", name, value);
  }
  set(entries, variable::launcher, "", defaults);
  return entries;
}

void add_parameter_files(LaunchSettings& settings) {
  const Settings all = settings_of_ranks(settings);
  for (const Setting& setting : all.all()) {
    const bool from_file = setting.source == Source::system_file || setting.source == Source::user_file ||
                           setting.source == Source::override_file;
    if (from_file && setting.value.find(';') == std::string::npos)
      settings.computed_defaults.emplace_back(setting.name, setting.value);
  }
}

bool is_switched_on(const LaunchSettings& settings, const char* name) {
  const Settings all = settings_of_ranks(settings);
  const Setting* setting = all.find(name);
  tessera_parameter boolean{};
  boolean.type = TESSERA_PARAMETER_BOOLEAN;
  boolean.maximum = 1;
  return setting && parse_value(boolean, setting->value).value_or(0) != 0;
}

DaemonSettings daemon_settings(const LaunchSettings& settings) {
  static Immortal<Settings> all(settings_of_ranks(settings));  // Parameters point into it.
  for (tessera_parameter* parameter = plugin::declared_parameters; parameter; parameter = parameter->next)
    if (std::string_view(parameter->name).starts_with("plm"))
      assign(*parameter, find_under_any_name(*all, parameter->name));

  // Open MPI's scripts may name others, and its "rsh" runs ssh.
  const std::string_view wanted = *launcher;
  return {.launcher = wanted == "slurm"                                          ? "slurm"
                      : wanted == "ssh" || wanted == "rsh" || wanted == "^slurm" ? "ssh"
                                                                                 : "",
          .ssh_agent = *ssh_agent,
          .ssh_arguments = *ssh_arguments,
          .fan_out = *no_tree ? INT_MAX : *fan_out,
          .timeout_seconds = *timeout,
          .verbose = *verbosity > 0};
}

}  // namespace tessera

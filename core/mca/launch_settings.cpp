#include "core/mca/launch_settings.hpp"

#include <tessera/launch.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <map>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/base/text.hpp"
#include "core/mca/parameter_file.hpp"
#include "core/mca/parameters.hpp"
#include "core/mca/settings.hpp"
#include "core/mca/trace_names.hpp"
#include "core/mca/value.hpp"
#include "core/os/files.hpp"
#include "core/os/installation.hpp"

namespace tessera {

struct ParameterSources {
  std::map<std::string, std::string, std::less<>> variables;  // From the tune files and the command line.
  mca::Settings of_ranks;
};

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

using Variables = decltype(ParameterSources::variables);

// Linux starts no program with a longer variable, and by default with 2 MiB of arguments and variables.
constexpr std::size_t longest_variable = 128_KiB;
constexpr std::size_t room_for_variables = 1_MiB;

// Returns the bytes that it takes in an environment.
std::size_t set(Variables& variables, std::string_view prefix, std::string_view name,
                std::string_view value) {
  const std::size_t bytes = prefix.size() + name.size() + value.size() + sizeof "=";
  if (bytes > longest_variable)
    fail(MPI_ERR_ARG, "the variable {}{:.80} would take {} bytes, but an environment allows {}; set less",
         prefix, name, bytes, longest_variable);
  const bool is_new = variables.insert_or_assign(fmt::format("{}{}", prefix, name), value).second;
  return is_new ? bytes + sizeof(char*) : 0;
}

// The launcher reads it, since other hosts may not have the file.
void add_tune_file(Variables& variables, const std::string& path) {
  const std::optional<std::string> bytes = read_file(path);
  if (!bytes) fail(MPI_ERR_ARG, "cannot read the --tune file {}: {}", path, std::strerror(errno));
  const ParameterFile file = parse_parameter_file(*bytes, path, Source::tune_file);
  if (!file.errors.empty()) fail(MPI_ERR_ARG, "{}", join(file.errors, "\n  "));

  std::size_t taken = 0;
  const auto add = [&](std::string_view prefix, std::string_view name, std::string_view value) {
    taken += set(variables, prefix, name, value);
    if (taken > room_for_variables)
      fail(MPI_ERR_ARG,
           "the --tune file {} has {} settings, which do not fit the ranks' environment; is it the right "
           "file?",
           path, file.settings.size() + file.exports.size());
  };
  for (const Setting& setting : file.settings) {
    add(variable::tuned, setting.name, setting.value);
    add(variable::tuned_place, setting.name, setting.place);
  }
  for (const std::string& entry : file.exports) {
    const std::size_t equals = entry.find('=');
    const char* value = equals == entry.npos ? std::getenv(entry.c_str()) : &entry[equals + 1];
    if (value) add("", entry.substr(0, equals), value);
  }
}

Variables given_variables(const LaunchSettings& settings) {
  Variables variables;
  for (const std::string& list : settings.tune_files)
    for (const std::string_view path : items(list, ",")) add_tune_file(variables, std::string(path));

  for (const auto& [name, value] : settings.command_line) {
    if (name.empty() || name.find_first_of("= \t\n") != name.npos)
      fail(MPI_ERR_ARG, "\"{}\" is no parameter name; write --mca NAME VALUE", name);
    set(variables, variable::ours, name, value);
    set(variables, variable::command_line, name, value);
  }
  return variables;
}

void add_defaults(Variables& variables, const LaunchSettings::Assignments& computed) {
  std::string defaults;
  for (const auto& [name, value] : computed) {
    if (value.find(';') != value.npos) fail(MPI_ERR_INTERN, "the default of {} holds a semicolon", name);
    defaults += fmt::format("{}={};", name, value);
  }
  set(variables, variable::launcher, "", defaults);
}

std::vector<std::string> entries_of(const Variables& variables) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

Settings settings_of_ranks(Variables variables, const LaunchSettings::Assignments& computed_defaults) {
  add_defaults(variables, computed_defaults);
  const std::vector<std::string> entries = entries_of(variables);
  std::vector<const char*> environment;
  for (char** entry = environ; *entry; ++entry)
    if (!variables.contains(std::string_view(*entry, std::strcspn(*entry, "="))))
      environment.push_back(*entry);
  for (const std::string& entry : entries) environment.push_back(entry.c_str());
  environment.push_back(nullptr);
  return Settings::read(environment.data(), installation_prefix());
}

// For an mpiexec that a rank has started, unless it was given a trace file itself.
void avoid_outer_trace(ParameterSources& sources) {
  const Setting* trace = sources.of_ranks.find(trace_parameter);
  if (!std::getenv(TESSERA_LAUNCH_VARIABLE) || !trace || trace->value.empty()) return;
  sources.variables.try_emplace(fmt::format("{}{}", variable::ours, trace_parameter),
                                trace_file_beside(trace->value, fmt::format("pid-{}", ::getpid())));
}

std::shared_ptr<const ParameterSources> sources_of(const LaunchSettings& settings) {
  if (settings.sources) return settings.sources;
  const auto sources = std::make_shared<ParameterSources>();
  sources->variables = given_variables(settings);
  sources->of_ranks = settings_of_ranks(sources->variables, settings.computed_defaults);
  avoid_outer_trace(*sources);
  return sources;
}

// Open MPI 4 has "rsh" where these names have "ssh".
const Setting* find_under_any_name(const Settings& settings, std::string name) {
  const Setting* ours = settings.find(name);
  if (name.starts_with("plm_ssh_")) name[std::strlen("plm_")] = 'r';
  const Setting* theirs = settings.find(name);
  return !ours || (theirs && theirs->source > ours->source) ? theirs : ours;
}

}  // namespace

void read_sources(LaunchSettings& settings) { settings.sources = sources_of(settings); }

std::vector<std::string> environment_entries(const LaunchSettings& settings) {
  Variables variables = sources_of(settings)->variables;
  add_defaults(variables, settings.computed_defaults);
  return entries_of(variables);
}

void add_parameter_files(LaunchSettings& settings) {
  read_sources(settings);
  for (const Setting& setting : settings.sources->of_ranks.all()) {
    const bool from_file = setting.source == Source::system_file || setting.source == Source::user_file ||
                           setting.source == Source::override_file;
    if (from_file && setting.value.find(';') == std::string::npos)
      settings.computed_defaults.emplace_back(setting.name, setting.value);
  }
}

bool is_switched_on(const LaunchSettings& settings, const char* name) {
  const auto sources = sources_of(settings);
  const Setting* setting = sources->of_ranks.find(name);
  tessera_parameter boolean{};
  boolean.type = TESSERA_PARAMETER_BOOLEAN;
  boolean.maximum = 1;
  return setting && parse_value(boolean, setting->value).value_or(0) != 0;
}

DaemonSettings daemon_settings(const LaunchSettings& settings) {
  static Immortal<Settings> all(sources_of(settings)->of_ranks);  // Parameters point into it.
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

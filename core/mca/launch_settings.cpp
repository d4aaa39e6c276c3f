#include "core/mca/launch_settings.hpp"

#include <tessera/launch.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <map>
#include <tessera/parameter.hpp>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/variables.hpp"
#include "core/mca/output_names.hpp"
#include "core/mca/parameter_file.hpp"
#include "core/mca/settings.hpp"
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
using namespace plugin::literals;

using Variables = decltype(ParameterSources::variables);

// Linux starts no program with a longer variable, and by default with 2 MiB of arguments and variables.
constexpr std::size_t longest_variable = 128_KiB;
constexpr std::size_t room_for_variables = 1_MiB;

// Returns the bytes that the variable adds to an environment.
std::size_t set(Variables& variables, std::string_view prefix, std::string_view name,
                std::string_view value) {
  const std::size_t bytes = prefix.size() + name.size() + value.size() + sizeof "=";
  if (bytes > longest_variable)
    fail(MPI_ERR_ARG, "the variable {}{:.80} would take {} bytes, but an environment allows {}; set less",
         prefix, name, bytes, longest_variable);
  const bool is_new = variables.insert_or_assign(fmt::format("{}{}", prefix, name), value).second;
  return is_new ? bytes + sizeof(char*) : 0;
}

// The launcher reads the file, since other hosts may not have it.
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
    if (!variables.contains(name_in(*entry))) environment.push_back(*entry);
  for (const std::string& entry : entries) environment.push_back(entry.c_str());
  environment.push_back(nullptr);
  return Settings::read(environment.data(), installation_prefix());
}

// An mpiexec that a rank has started must not overwrite the outer job's trace or report. It writes beside
// that file, unless it was given one of its own.
void avoid_outer_files(ParameterSources& sources) {
  if (!std::getenv(TESSERA_LAUNCH_VARIABLE)) return;
  for (const char* parameter : output_parameters) {
    const Setting* file = sources.of_ranks.find(parameter);
    if (file == nullptr || file->value.empty()) continue;
    Setting beside = *file;
    beside.value = file_beside(file->value, fmt::format("pid-{}", ::getpid()));
    // mpiexec reads the setting too, since it writes the report of a job that ends early.
    if (sources.variables.try_emplace(fmt::format("{}{}", variable::ours, parameter), beside.value).second)
      sources.of_ranks.add(std::move(beside));
  }
}

std::shared_ptr<const ParameterSources> sources_of(const LaunchSettings& settings) {
  if (settings.sources) return settings.sources;
  const auto sources = std::make_shared<ParameterSources>();
  sources->variables = given_variables(settings);
  sources->of_ranks = settings_of_ranks(sources->variables, settings.computed_defaults);
  avoid_outer_files(*sources);
  return sources;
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

const Setting* find_setting(const LaunchSettings& settings, const char* name) {
  return settings.sources->of_ranks.find(name);
}

bool is_switched_on(const LaunchSettings& settings, const char* name) {
  return is_true(sources_of(settings)->of_ranks.find(name));
}

void adopt_parameters(const LaunchSettings& settings, const std::vector<Setting>& more) {
  adopt_settings(sources_of(settings)->of_ranks);
  for (const Setting& setting : more) add_setting(setting);
}

}  // namespace tessera

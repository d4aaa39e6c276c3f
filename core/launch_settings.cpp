#include "core/launch_settings.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "core/error.hpp"
#include "core/mca/files.hpp"
#include "core/mca/parameter_file.hpp"
#include "core/mca/settings.hpp"
#include "core/mca/text.hpp"

namespace tessera {
namespace {

using namespace mca;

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

}  // namespace tessera

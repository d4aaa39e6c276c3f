#include "core/mca/settings.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/base/immortal.hpp"
#include "core/base/text.hpp"
#include "core/base/variables.hpp"
#include "core/mca/open_mpi_names.hpp"
#include "core/mca/parameter_file.hpp"
#include "core/os/files.hpp"
#include "core/os/installation.hpp"

namespace tessera::mca {
namespace {

std::optional<std::string_view> look_up(const char* const* environment, std::string_view name) {
  for (; *environment; ++environment) {
    std::string_view entry = *environment;
    if (remove_prefix(entry, name) && remove_prefix(entry, "=")) return entry;
  }
  return std::nullopt;
}

// The values of the variables that have this prefix, by the rest of their names.
std::map<std::string_view, std::string_view> variables_with(const char* const* environment,
                                                            std::string_view prefix) {
  std::map<std::string_view, std::string_view> values;
  for (; *environment; ++environment)
    if (std::string_view entry = *environment; remove_prefix(entry, prefix))
      values.emplace(name_in(entry), value_in(entry));
  return values;
}

Settings& own_settings(const Settings* given = nullptr) {
  static constexpr const char* no_variables[] = {nullptr};
  static Immortal<Settings> instance(
      given ? *given : Settings::read(environ ? environ : no_variables, installation_prefix()));
  return *instance;
}

}  // namespace

bool variable::to_parameter(std::string_view& name, std::string_view prefix) {
  return name == prefix || remove_prefix(name, prefix);
}

std::string Setting::where() const {
  if (source == Source::launcher) return "from mpiexec";
  if (source == Source::tool) return "through MPI_T";
  if (source == Source::command_line) return "on the command line";
  if (source == Source::environment || source == Source::open_mpi_environment) return "in the environment";
  return "in " + place;
}

Settings Settings::read(const char* const* environment, const std::string& prefix) {
  Settings settings;
  settings.add_file(prefix + "/etc/tessera-mca-params.conf", Source::system_file);
  if (const auto home = look_up(environment, "HOME"); home && !home->empty())
    settings.add_user_file(std::string(*home));
  settings.add_environment(environment);
  settings.add_file(prefix + "/etc/tessera-mca-params-override.conf", Source::override_file);
  settings.let_pml_choose_btl();
  return settings;
}

void Settings::add(Setting given) {
  std::optional<Setting> setting = translate(std::move(given));
  if (!setting) return;
  const auto [place, is_new] = places_.try_emplace(setting->name, settings_.size());
  if (is_new) {
    settings_.push_back(std::move(*setting));
    return;
  }
  Setting* const earlier = &settings_[place->second];
  if (earlier->source > setting->source) return;

  const bool overruled = setting->source == Source::override_file && earlier->source >= Source::tune_file &&
                         earlier->source < Source::override_file && earlier->value != setting->value;
  if (overruled)
    warnings_.push_back(fmt::format("{} = {} {} has no effect: {} fixes it at {}.", earlier->name,
                                    earlier->value, earlier->where(), setting->place, setting->value));
  *earlier = std::move(*setting);
}

const Setting* Settings::find(std::string_view name) const {
  const auto place = places_.find(name);
  return place == places_.end() ? nullptr : &settings_[place->second];
}

void Settings::add_file(const std::string& path, Source source) {
  const std::optional<std::string> bytes = read_file(path);
  if (!bytes) {
    // An inaccessible folder, such as the old HOME after a change of user, may hold no such file at all.
    if (const int cause = errno; ::access(path.c_str(), F_OK) == 0 || cause == ELOOP)
      warnings_.push_back(fmt::format("ignoring the parameter file {}: {}.", path, std::strerror(cause)));
    return;
  }
  ParameterFile file = parse_parameter_file(*bytes, path, source);
  for (Setting& setting : file.settings) add(std::move(setting));
  errors_.insert(errors_.end(), file.errors.begin(), file.errors.end());
}

// Containers and batch systems may set HOME to /tmp, where anyone could have made the file.
void Settings::add_user_file(const std::string& home) {
  const std::string folder = home + "/.tessera";
  const std::string path = folder + "/mca-params.conf";
  struct stat of_folder {};
  struct stat of_home {};
  if (::lstat(folder.c_str(), &of_folder) != 0 || ::stat(home.c_str(), &of_home) != 0) return;
  const uid_t owner = of_folder.st_uid;
  if ((of_home.st_mode & S_IWOTH) == 0 || owner == ::geteuid() || owner == of_home.st_uid)
    return add_file(path, Source::user_file);
  warnings_.push_back(
      fmt::format("ignoring {}, which is another user's. Set HOME to a folder of your own.", folder));
}

void Settings::add_environment(const char* const* environment) {
  const auto typed = variables_with(environment, variable::command_line);
  const auto tuned_places = variables_with(environment, variable::tuned_place);
  for (const char* const* entry = environment; *entry; ++entry) {
    const std::string_view full_name = name_in(*entry);
    const std::string_view value = value_in(*entry);
    std::string_view name = full_name;
    const auto add_from = [&](Source source, std::string_view place) {
      add({std::string(name), std::string(value), source, std::string(place),
           source == Source::open_mpi_environment});
    };
    if (variable::to_parameter(name, variable::ours)) {
      const bool from_mpiexec = typed.contains(name) && typed.at(name) == value;
      add_from(from_mpiexec ? Source::command_line : Source::environment, full_name);
    } else if (variable::to_parameter(name, variable::open_mpis)) {
      add_from(Source::open_mpi_environment, full_name);
    } else if (variable::to_parameter(name, variable::prrtes)) {
      if (concerns_launcher(name)) add_from(Source::open_mpi_environment, full_name);
    } else if (variable::to_parameter(name, variable::tuned)) {
      add_from(Source::tune_file, tuned_places.contains(name) ? tuned_places.at(name) : "a --tune file");
    }
  }
  for (const std::string_view entry : items(look_up(environment, variable::launcher).value_or(""), ";"))
    add({std::string(name_in(entry)), std::string(value_in(entry)), Source::launcher, {}});
}

// Open MPI ignores `btl` under pml=ucx, and its scripts exclude btls only to silence their warnings.
void Settings::let_pml_choose_btl() {
  const Setting* pml = find("pml");
  if (!pml || trim(pml->value) != "ucx") return;
  Setting choice{"btl", "self,ucx", pml->source, pml->place};
  if (const Setting* btl = find("btl"); btl && btl->source > pml->source) {
    const bool only_excludes_others =
        trim(btl->value).starts_with('^') && btl->value.find("ucx") == std::string::npos;
    if (!only_excludes_others || btl->source == Source::override_file) return;
  }
  const auto [place, is_new] = places_.try_emplace(choice.name, settings_.size());
  if (is_new) settings_.emplace_back();
  settings_[place->second] = std::move(choice);
}

const Settings& settings() { return own_settings(); }

void adopt_settings(const Settings& given) { own_settings(&given); }

void add_setting(Setting setting) { own_settings().add(std::move(setting)); }

}  // namespace tessera::mca

// Everything that users have set, from all sources. Only the strongest setting of each name is kept.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/mca/setting.hpp"

namespace tessera::mca {

// The environment variables that carry settings. All but the last are followed by the parameter's name.
namespace variable {
inline constexpr std::string_view ours = "TESSERA_MCA_";
inline constexpr std::string_view open_mpis = "OMPI_MCA_";
inline constexpr std::string_view prrtes = "PRTE_MCA_";
// mpiexec sets this beside TESSERA_MCA_NAME. While the two are equal, the value is the one from --mca.
inline constexpr std::string_view command_line = "TESSERA_COMMAND_LINE_";
inline constexpr std::string_view tuned = "TESSERA_TUNE_VALUE_";
inline constexpr std::string_view tuned_place = "TESSERA_TUNE_PLACE_";
inline constexpr std::string_view launcher = "TESSERA_LAUNCHER_DEFAULTS";  // NAME=VALUE;NAME=VALUE

// Turns a variable's name into its parameter's, if it has this prefix. A prefix that stands alone is kept, so
// that the warning of an unknown parameter has something to name.
bool to_parameter(std::string_view& name, std::string_view prefix);
}  // namespace variable

class Settings {
 public:
  static Settings read(const char* const* environment, const std::string& prefix);

  // Replaces a setting of the same name, unless that comes from a stronger source.
  void add(Setting setting);

  const Setting* find(std::string_view name) const;
  std::span<const Setting> all() const { return settings_; }

  std::span<const std::string> errors() const { return errors_; }
  std::span<const std::string> warnings() const { return warnings_; }

 private:
  void add_file(const std::string& path, Source source);
  void add_user_file(const std::string& home);
  void add_environment(const char* const* environment);
  void let_pml_choose_btl();

  std::vector<Setting> settings_;
  std::map<std::string, std::size_t, std::less<>> places_;  // Indices into `settings_`, by name.
  std::vector<std::string> errors_;
  std::vector<std::string> warnings_;
};

// This process's settings, read on first use. Only `add_setting` changes them or invalidates pointers.
const Settings& settings();
void add_setting(Setting setting);
// Uses `given` instead of reading any source. It has no effect once the settings have been read.
void adopt_settings(const Settings& given);

}  // namespace tessera::mca

// The plugins that lie along mca_base_component_path. Finding them opens none.
#pragma once

#include <tessera/component.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/mca/manifest.hpp"

namespace tessera::mca {

// The frameworks that carry a job, in the order in which they open.
inline constexpr const char* basic_frameworks[] = {"pmi", "btl", "coll", "bcol"};

class Plugin {
 public:
  Plugin(std::string_view framework, std::string_view name) : framework_(framework), name_(name) {}
  void add_file(std::string path) { paths_.push_back(std::move(path)); }

  const std::string& framework() const { return framework_; }
  const std::string& name() const { return name_; }
  std::string prefix() const { return framework_ + '_' + name_ + '_'; }  // Of its parameters' names.
  const std::string& path() const { return paths_[current_]; }

  // Both return null if the plugin is broken. `describe` loads it only if no manifest matches the file; what
  // it returns lasts until the plugin is loaded.
  const tessera_component* describe();
  tessera_component* load(const tessera_services& services);

  // Gives up on the current file, and moves on to the next of that name along the path, if there is one.
  void reject(std::string_view reason);
  bool is_broken() const { return broken_; }
  // One "FILE: what is wrong" for each file given up on.
  std::span<const std::string> faults() const { return faults_; }

 private:
  const std::string& build_id();
  void check_identity(const tessera_component& component) const;

  std::string framework_;
  std::string name_;
  std::vector<std::string> paths_;
  std::size_t current_ = 0;
  bool broken_ = false;
  std::vector<std::string> faults_;

  std::optional<std::string> build_id_;  // Set once the file has been inspected.
  std::unique_ptr<Manifest> manifest_;
  tessera_component* descriptor_ = nullptr;
  const tessera_services* services_ = nullptr;  // What the entry point was last called with.
};

class Catalogue {
 public:
  // `search_path` has colons between its folders.
  Catalogue(std::string_view search_path, const std::string& installed_folder);

  // Sorted by name.
  std::vector<Plugin*> plugins(std::string_view framework);
  std::vector<std::string> component_names(std::string_view framework);
  // The basic frameworks, and any other for which there is a plugin file.
  std::vector<std::string> frameworks() const;

  std::span<const std::string> warnings() const { return warnings_; }

 private:
  void add_folder(std::string_view folder, const std::function<bool(std::string_view)>& takes_framework);

  std::vector<Plugin> plugins_;
  std::vector<std::string> warnings_;
};

Catalogue& catalogue();

// For loading a plugin only to read its descriptor.
const tessera_services& listing_services();

}  // namespace tessera::mca

#include "core/mca/catalogue.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/base/text.hpp"
#include "core/mca/framework.hpp"
#include "core/mca/parameters.hpp"
#include "core/mca/shared_object.hpp"
#include "core/os/files.hpp"
#include "core/os/installation.hpp"

namespace tessera::mca {
namespace {

const Param<const char*> component_path{
    "mca_base_component_path", "",
    "Folders to search for plugins, with colons between them. The installation's lib/tessera comes last, "
    "unless these hold pmi, btl and coll components of their own; it then supplies only the accelerator, "
    "fs, hook, plm or smsc that they lack"};

constexpr std::string_view extension = ".so";

}  // namespace

const std::string& Plugin::build_id() {
  if (!build_id_) build_id_ = inspect_shared_object(path());
  return *build_id_;
}

void Plugin::check_identity(const tessera_component& component) const {
  if (component.framework != framework_ || component.name != name_)
    fail(MPI_ERR_OTHER, "it holds {0} component \"{1}\", and so must be named mca_{0}_{1}.so",
         component.framework, component.name);
}

const tessera_component* Plugin::describe() {
  while (!broken_ && !descriptor_ && !manifest_) {
    try {
      const std::string manifest_path = path().substr(0, path().size() - extension.size()) + ".manifest";
      manifest_ = Manifest::parse(read_file(manifest_path).value_or(""), build_id());
      if (!manifest_) return load(listing_services());
      check_identity(manifest_->component());
    } catch (const Error& error) {
      reject(error.what());
    }
  }
  return manifest_ ? &manifest_->component() : descriptor_;
}

tessera_component* Plugin::load(const tessera_services& services) {
  while (!broken_ && !(descriptor_ && services_ == &services)) {
    try {
      build_id();
      descriptor_ = &load_shared_object(path(), services);
      services_ = &services;
      manifest_.reset();
      check_identity(*descriptor_);
    } catch (const Error& error) {
      reject(error.what());
    }
  }
  return descriptor_;
}

void Plugin::reject(std::string_view reason) {
  faults_.push_back(fmt::format("{}: {}", path(), reason));
  build_id_.reset();
  manifest_.reset();
  descriptor_ = nullptr;
  broken_ = current_ + 1 == paths_.size();
  if (!broken_) ++current_;
}

Catalogue::Catalogue(std::string_view search_path, const std::string& installed_folder) {
  for (const std::string_view folder : items(search_path, ":"))
    add_folder(folder, [](std::string_view) { return true; });
  const bool can_run_a_job = !plugins("pmi").empty() && !plugins("btl").empty() && !plugins("coll").empty();
  // A path that can run a job replaces the installation, but for these frameworks, if it has none of them.
  std::vector<std::string_view> lacking{"accelerator", "fs", "hook", "plm", "smsc"};
  std::erase_if(lacking, [this](std::string_view framework) { return !plugins(framework).empty(); });
  const auto is_wanted = [&](std::string_view framework) {
    return !can_run_a_job || std::ranges::count(lacking, framework) > 0;
  };
  if (!installed_folder.empty()) add_folder(installed_folder, is_wanted);
  std::ranges::sort(plugins_, {}, &Plugin::name);
}

void Catalogue::add_folder(std::string_view folder,
                           const std::function<bool(std::string_view)>& takes_framework) {
  const auto files = list_folder(std::string(folder));
  if (!files) {
    warnings_.push_back(fmt::format("cannot search {} for plugins: {}.", folder, std::strerror(errno)));
    return;
  }
  for (const std::string& file : *files) {
    std::string_view stem = file;
    if (!remove_prefix(stem, "mca_") || !stem.ends_with(extension)) continue;
    stem.remove_suffix(extension.size());
    const std::size_t gap = stem.find('_');
    if (gap == stem.npos || gap == 0 || gap + 1 == stem.size()) continue;
    const std::string_view framework = stem.substr(0, gap);
    const std::string_view name = stem.substr(gap + 1);
    if (!takes_framework(framework)) continue;

    const auto known = std::ranges::find_if(plugins_, [&](const Plugin& plugin) {
      return plugin.framework() == framework && plugin.name() == name;
    });
    Plugin& plugin = known == plugins_.end() ? plugins_.emplace_back(framework, name) : *known;
    plugin.add_file(fmt::format("{}/{}", folder, file));
  }
}

std::vector<Plugin*> Catalogue::plugins(std::string_view framework) {
  std::vector<Plugin*> found;
  for (Plugin& plugin : plugins_)
    if (plugin.framework() == framework) found.push_back(&plugin);
  return found;
}

std::vector<std::string> Catalogue::component_names(std::string_view framework) {
  std::vector<std::string> names;
  for (const Plugin* plugin : plugins(framework)) names.push_back(plugin->name());
  return names;
}

std::vector<std::string> Catalogue::frameworks() const {
  std::vector<std::string> names(std::begin(basic_frameworks), std::end(basic_frameworks));
  for (const Plugin& plugin : plugins_)
    if (std::ranges::count(names, plugin.framework()) == 0) names.push_back(plugin.framework());
  return names;
}

Catalogue& catalogue() {
  load_parameters();
  static Immortal<Catalogue> instance(
      *component_path, lack_of_installation().empty() ? installation_prefix() + "/lib/tessera" : "");
  return *instance;
}

const tessera_services& listing_services() {
  static const tessera_services services = [] {
    tessera_services table{};
    table.size = sizeof table;
    table.version = TESSERA_SERVICES_VERSION;
    table.host = &host_services();
    return table;
  }();
  return services;
}

}  // namespace tessera::mca

#include "core/mca/framework.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <forward_list>
#include <set>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/base/text.hpp"
#include "core/mca/declarations.hpp"
#include "core/mca/explain.hpp"
#include "core/mca/settings.hpp"
#include "core/mca/value.hpp"
#include "core/mca/warnings.hpp"
#include "core/os/loaded_objects.hpp"
#include "core/os/messages.hpp"

namespace tessera {
namespace {

using namespace mca;

// NAME, or NAME=VALUE.
bool environment_has(std::string_view entry) {
  const std::size_t equals = entry.find('=');
  const char* value = std::getenv(std::string(entry.substr(0, equals)).c_str());
  return value && (equals == entry.npos || entry.substr(equals + 1) == value);
}

bool condition_holds(std::string_view kind, std::string_view argument, bool remote_peers) {
  if (kind == "environment") return environment_has(argument);
  if (kind == "path") return ::access(std::string(argument).c_str(), F_OK) == 0;
  if (kind == "library") return is_installed(std::string(argument).c_str());
  if (kind == "parameter") return is_true(settings().find(argument));
  if (kind == "remote_peers") return remote_peers;
  // A condition from a later release holds, so that the plugin gets to decide for itself.
  return kind != "requested";
}

bool is_needed_here(const tessera_component& description, bool remote_peers) {
  const auto holds = [&](std::string_view kind, std::string_view argument) {
    return condition_holds(kind, argument, remote_peers);
  };
  return !description.needed_when || is_needed(description.needed_when, holds);
}

// The state that all handles of one framework share.
class Loader {
 public:
  explicit Loader(std::string_view framework)
      : framework_(framework),
        selection_(selection_of(framework)),
        verbosity_(static_cast<int>(number_of(verbosity_declaration(framework)))) {}

  const std::string& framework() const { return framework_; }
  const Selection& selection() const { return selection_; }
  const std::vector<Component>& components() const { return open_; }

  void open_all(const tessera_services& services, std::uint32_t interface_version, const auto& wanted) {
    std::vector<Component> candidates;
    for (Plugin* plugin : catalogue().plugins(framework_)) {
      if (std::ranges::count(tried_, plugin->name()) > 0 || !wanted(*plugin)) continue;
      if (tessera_component* descriptor = load(*plugin, services, interface_version))
        candidates.push_back(configure(*plugin, *descriptor));
    }
    sort_by_priority(candidates);
    for (Component& candidate : candidates) open(std::move(candidate));
    sort_by_priority(open_);
  }

  bool is_wanted(Plugin& plugin, bool remote_peers, Framework::Excluded excluded) const {
    if (selection_.requests(plugin.name())) return true;
    if (!selection_.allows(plugin.name()) && excluded == Framework::Excluded::stay_closed) {
      const Setting& list = *settings().find(framework_);
      pass_over(plugin.name(), fmt::format("excluded by {} = {} {}", framework_, list.value, list.where()));
      return false;
    }
    const tessera_component* description = plugin.describe();
    if (!description || is_needed_here(*description, remote_peers))
      return true;  // Loading reports a broken one.
    pass_over(plugin.name(), fmt::format("not needed (it loads when: {})", description->needed_when));
    return false;
  }

  bool is_usable(Plugin& plugin) const {
    return selection_.allows(plugin.name()) && is_needed_here(*plugin.describe(), false);
  }

  void close_all() {
    for (; !open_.empty(); open_.pop_back())
      if (const auto close = open_.back().descriptor->close) close();
    tried_.clear();
  }

 private:
  void trace(std::string_view name, std::string_view text) const {
    if (verbosity_ > 0) say_verbosely(framework_, name, text);
  }

  void pass_over(std::string_view name, std::string_view reason) const {
    explain::lost(framework_, name, reason);
    trace(name, reason);
  }

  tessera_component* load(Plugin& plugin, const tessera_services& services, std::uint32_t version) const {
    tessera_component* descriptor = plugin.load(services);
    while (descriptor && descriptor->interface_version != version) {
      plugin.reject(
          fmt::format("it has version {} of the {} interface, but this Tessera has version {}; rebuild it "
                      "against this installation",
                      descriptor->interface_version, framework_, version));
      descriptor = plugin.load(services);
    }
    if (!descriptor && selection_.requests(plugin.name()))
      fail(MPI_ERR_OTHER, "{} component \"{}\" was asked for {}, but is broken. {}", framework_,
           plugin.name(), settings().find(framework_)->where(), join(plugin.faults(), "; "));
    warn_of_faults(plugin);
    print_released_warnings(*services.host);
    if (!descriptor) pass_over(plugin.name(), "broken: " + plugin.faults().back());
    return descriptor;
  }

  Component configure(const Plugin& plugin, tessera_component& descriptor) {
    descriptor.priority = static_cast<int>(number_of(priority_declaration(descriptor)));
    descriptor.verbosity = verbosity_;
    descriptor.requested = selection_.requests(plugin.name());
    Component component{plugin.name(), descriptor.priority, &descriptor, {}};
    for (tessera_parameter* parameter = descriptor.parameters; parameter; parameter = parameter->next) {
      parameter->full_name = full_names_.insert(plugin.prefix() + parameter->name).first->c_str();
      assign(*parameter, settings().find(parameter->full_name));
      if (parameter->flags & TESSERA_PARAMETER_STEERING) component.steering.push_back(parameter);
    }
    std::ranges::sort(component.steering, {}, [](const tessera_parameter* parameter) {
      return std::string_view(parameter->full_name);
    });
    return component;
  }

  void open(Component component) {
    tried_.push_back(component.name);
    explain::opened(framework_, component.name, component.priority);
    if (component.descriptor->open && component.descriptor->open() != MPI_SUCCESS) {
      pass_over(component.name, "declined");
      return;
    }
    trace(component.name, fmt::format("open, with priority {}", component.priority));
    open_.push_back(std::move(component));
  }

  std::string framework_;
  Selection selection_;
  int verbosity_;
  std::vector<Component> open_;
  std::vector<std::string_view> tried_;  // Since the framework last closed.
  std::set<std::string> full_names_;     // The parameters point to these.
};

Loader& loader_of(std::string_view framework) {
  static Immortal<std::forward_list<Loader>> loaders;
  const auto found = std::ranges::find(*loaders, framework, &Loader::framework);
  return found != loaders->end() ? *found : loaders->emplace_front(framework);
}

}  // namespace

const std::vector<Component>& Framework::open(const tessera_services& services, bool remote_peers) const {
  Loader& loader = loader_of(name_);
  loader.open_all(services, interface_version_,
                  [&](Plugin& plugin) { return loader.is_wanted(plugin, remote_peers, excluded_); });
  // With no component the job is about to fail, and the warnings may hold the cause.
  if (loader.components().empty()) release_warnings(*services.host);
  return loader.components();
}

const std::vector<Component>& Framework::open_named(const tessera_services& services,
                                                    std::span<const std::string_view> implied) const {
  Loader& loader = loader_of(name_);
  loader.open_all(services, interface_version_, [&](const Plugin& plugin) {
    return loader.selection().requests(plugin.name()) ||
           (std::ranges::count(implied, plugin.name()) > 0 && !loader.selection().excludes(plugin.name()));
  });
  return loader.components();
}

std::vector<std::string> Framework::usable() const {
  std::vector<std::string> names;
  for (Plugin* plugin : catalogue().plugins(name_))
    if (plugin->describe() != nullptr && loader_of(name_).is_usable(*plugin)) names.push_back(plugin->name());
  return names;
}

const std::vector<Component>& Framework::components() const { return loader_of(name_).components(); }

void Framework::close() const { loader_of(name_).close_all(); }

bool Framework::requested(std::string_view component) const {
  return loader_of(name_).selection().requests(component);
}

void sort_by_priority(std::vector<Component>& components) {
  std::ranges::sort(components, [](const Component& left, const Component& right) {
    return left.priority != right.priority ? left.priority > right.priority : left.name < right.name;
  });
}

void blame(std::string_view framework, std::string_view component, std::string_view fault) {
  fail(MPI_ERR_OTHER, "{0} {1} {2}; fix the plugin, or leave it out with \"--mca {0} ^{1}\"", framework,
       component, fault);
}

}  // namespace tessera

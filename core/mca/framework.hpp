// The loader, as a framework sees it: which components are open, in the order of their priorities.
#pragma once

#include <tessera/component.h>
#include <tessera/host.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tessera {

// An open component. What it points to lasts until the process exits.
struct Component {
  std::string_view name;
  int priority = 0;
  const tessera_component* descriptor = nullptr;
  std::vector<const tessera_parameter*> steering;  // Sorted by full_name; the value is `number`.

  template <typename Table>
  const Table& interface() const {
    return *static_cast<const Table*>(descriptor->interface);
  }
};

void sort_by_priority(std::vector<Component>& components);  // Descending, and then by name.

// A light handle: all those of one name share their state, so it can be a constexpr global.
class Framework {
 public:
  // What happens to components that the user's list excludes. With `open_if_needed`, the framework itself
  // must apply the list.
  enum class Excluded { stay_closed, open_if_needed };

  constexpr Framework(std::string_view name, std::uint32_t interface_version,
                      Excluded excluded = Excluded::stay_closed)
      : name_(name), interface_version_(interface_version), excluded_(excluded) {}

  // Opens the components that the user's list allows and that are needed, and returns all that are open, by
  // descending priority and then by name. `services` must last until the process exits. `remote_peers` is the
  // condition of that name in component.h; calling again with it opens those that it adds.
  // Throws for a bad list or value, and for a requested component that is unknown or broken.
  const std::vector<Component>& open(const tessera_services& services, bool remote_peers = false) const;
  // Opens only the components that the user's list names, and those of `implied` that it does not exclude.
  // The files of all others stay unread.
  const std::vector<Component>& open_named(const tessera_services& services,
                                           std::span<const std::string_view> implied) const;
  const std::vector<Component>& components() const;
  // The names of the components that the user's list allows, and whose conditions hold. It opens none.
  std::vector<std::string> usable() const;

  void close() const;  // In reverse order. `open` may follow.

  // Whether the user's include list names the component.
  bool requested(std::string_view component) const;

 private:
  std::string_view name_;
  std::uint32_t interface_version_;
  Excluded excluded_;
};

// For a plugin that breaks a rule of its contract: throws an Error that names it, and says how to go on.
[[noreturn, gnu::cold]] void blame(std::string_view framework, std::string_view component,
                                   std::string_view fault);

// A copy of a plugin's struct, which may be shorter or longer than the runtime's.
template <class Struct>
Struct zero_extended(const Struct& given, std::size_t size) {
  Struct copy{};
  std::memcpy(static_cast<void*>(&copy), &given, std::min(size, sizeof copy));
  return copy;
}

// For tessera_services::host, in a program that is no rank.
const tessera_host_services& host_services();

}  // namespace tessera

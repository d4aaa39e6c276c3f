#pragma once

#include <tessera/host.h>

#include "core/mca/explain.hpp"
#include "core/mca/warnings.hpp"
#include "core/os/messages.hpp"

namespace tessera::mca {

// The table of host.h, for a program with these ways to warn and to end.
template <void say_once(std::string_view), void say_and_end(std::string_view)>
class HostServices {
  static std::string signed_by(const tessera_component* component, const char* text) {
    return fmt::format("{}/{}: {}", component->framework, component->name, text);
  }

  // A component's warning is queued until warnings are released. It then comes back here with no component.
  static void warn(const tessera_component* component, const char* text) noexcept {
    if (component == nullptr) return say_once(text);
    add_warning(signed_by(component, text));
    print_released_warnings(table);
  }

  static void verbose(const tessera_component* component, int level, const char* text) noexcept {
    if (component->verbosity >= level) say_verbosely(component->framework, component->name, text);
  }

  static void note(const tessera_component* component, const char* text) noexcept {
    explain::note(component->framework, component->name, text);
    verbose(component, 1, text);
  }

  static void fatal(const tessera_component* component, const char* text) noexcept {
    release_warnings(table);
    say_and_end(signed_by(component, text));
  }

 public:
  static constexpr tessera_host_services table{
      sizeof(tessera_host_services), TESSERA_HOST_SERVICES_VERSION, warn, verbose, note, fatal};
};

}  // namespace tessera::mca

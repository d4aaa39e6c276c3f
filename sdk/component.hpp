// The C++ layer over component.h and host.h. One source file of a plugin says, outside any namespace:
//
//   TESSERA_COMPONENT(.framework = "btl", .interface_version = TESSERA_BTL_VERSION, .name = "pigeon",
//                     .description = "Messages by air", .priority = 10, .interface = &table)
#pragma once

#include <tessera/abi.h>
#include <tessera/component.h>
#include <tessera/host.h>

#include <cstdarg>
#include <cstdio>
#include <tessera/parameter.hpp>

namespace tessera::plugin {

// The fields of tessera_component that a plugin's author sets; component.h explains them.
struct Description {
  const char* framework = nullptr;
  std::uint32_t interface_version = 0;
  const char* name = nullptr;
  const char* description = "";
  int priority = 0;
  const void* interface = nullptr;
  const char* needed_when = nullptr;
  int (*open)() = nullptr;
  void (*close)() = nullptr;
};

namespace detail {

[[gnu::visibility("hidden")]] inline constinit const tessera_services* host_table = nullptr;
[[gnu::visibility("hidden")]] inline constinit tessera_component descriptor{};

inline tessera_component* enter(const tessera_services* services, const Description& given) {
  host_table = services;
  descriptor.size = sizeof descriptor;
  descriptor.version = TESSERA_COMPONENT_VERSION;
  descriptor.framework = given.framework;
  descriptor.name = given.name;
  descriptor.description = given.description;
  descriptor.interface_version = given.interface_version;
  descriptor.default_priority = given.priority;
  descriptor.interface = given.interface;
  descriptor.parameters = declared_parameters;
  descriptor.needed_when = given.needed_when;
  descriptor.open = given.open;
  descriptor.close = given.close;
  return &descriptor;
}

struct Line {
  Line(const char* format, std::va_list arguments) { std::vsnprintf(text, sizeof text, format, arguments); }
  char text[1024];
};

}  // namespace detail

inline const tessera_services& services() { return *detail::host_table; }
inline const tessera_component& this_component() { return detail::descriptor; }

// The services of host.h, with printf's formats.

[[gnu::cold, gnu::format(printf, 1, 2)]] inline void warn(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  services().host->warn(&this_component(), detail::Line(format, arguments).text);
  va_end(arguments);
}

[[gnu::format(printf, 2, 3)]] inline void verbose(int level, const char* format, ...) {
  if (this_component().verbosity < level) return;
  std::va_list arguments;
  va_start(arguments, format);
  services().host->verbose(&this_component(), level, detail::Line(format, arguments).text);
  va_end(arguments);
}

[[gnu::cold, gnu::format(printf, 1, 2)]] inline void note(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  services().host->note(&this_component(), detail::Line(format, arguments).text);
  va_end(arguments);
}

[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] inline void fatal(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  services().host->fatal(&this_component(), detail::Line(format, arguments).text);
  va_end(arguments);
  __builtin_trap();
}

}  // namespace tessera::plugin

// Defines the plugin's entry. The arguments initialise a Description, in the order of its fields.
#define TESSERA_COMPONENT(...)                                                              \
  extern "C" tessera_component* tessera_component_entry(const tessera_services* services) { \
    return ::tessera::plugin::detail::enter(services, {__VA_ARGS__});                       \
  }

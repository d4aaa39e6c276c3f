#include "core/mca/warnings.hpp"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "core/base/immortal.hpp"

namespace tessera::mca {
namespace {

bool released = false;

std::vector<std::string>& waiting() {
  static Immortal<std::vector<std::string>> texts;
  return *texts;
}

}  // namespace

void add_warning(std::string text) { waiting().push_back(std::move(text)); }

void warn_of_faults(const Plugin& plugin) {
  for (const std::string& fault : plugin.faults()) add_warning(fmt::format("passing over {}.", fault));
}

void release_warnings(const tessera_host_services& host) {
  released = true;
  print_released_warnings(host);
}

void print_released_warnings(const tessera_host_services& host) {
  if (!released) return;
  for (const std::string& text : std::exchange(waiting(), {})) host.warn(nullptr, text.c_str());
}

}  // namespace tessera::mca

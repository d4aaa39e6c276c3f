#include "core/mca/explain.hpp"
#include "core/mca/framework.hpp"
#include "core/mca/warnings.hpp"
#include "core/os/messages.hpp"

namespace tessera {
namespace {

std::string signed_by(const tessera_component* component, const char* text) {
  return fmt::format("{}/{}: {}", component->framework, component->name, text);
}

void warn(const tessera_component* component, const char* text) noexcept {
  mca::warn_once(signed_by(component, text));
}

void verbose(const tessera_component* component, int level, const char* text) noexcept {
  if (component->verbosity >= level) say_verbosely(component->framework, component->name, text);
}

void note(const tessera_component* component, const char* text) noexcept {
  explain::note(component->framework, component->name, text);
  verbose(component, 1, text);
}

void fatal(const tessera_component* component, const char* text) noexcept {
  mca::release_warnings();
  say_and_end_job(signed_by(component, text));
}

}  // namespace

const tessera_host_services& host_services() {
  static constexpr tessera_host_services table{
      sizeof(tessera_host_services), TESSERA_HOST_SERVICES_VERSION, warn, verbose, note, fatal};
  return table;
}

}  // namespace tessera

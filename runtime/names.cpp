// The names of spawn.hpp.
#include "core/base/error.hpp"
#include "core/base/escaped_command.hpp"
#include "core/base/hash.hpp"
#include "runtime/membership.hpp"
#include "runtime/spawn.hpp"

namespace tessera::runtime {
namespace {

bool needs_escapes() { return launcher().job().text_only != 0; }

// A plain name stays as it is, for programs on other MPI libraries.
std::string service_for_launcher(std::string_view service) {
  if (!needs_escapes()) return std::string(service);
  std::string text = escaped(service);
  const std::string digest = fmt::format("_x{:016x}", stable_hash(service));
  const std::size_t longest = std::max<std::size_t>(launcher().job().longest_key, digest.size());
  if (text.empty() || text.size() > longest) return text.substr(0, longest - digest.size()) + digest;
  return text;
}

std::string port_for_launcher(std::string_view port) {
  return needs_escapes() ? escaped(port) : std::string(port);
}

// Returns whether the launcher said yes.
bool check(int outcome, int error_class) {
  if (outcome != MPI_SUCCESS && outcome != MPI_ERR_NAME)
    fail(error_class,
         "the launcher (pmi component {}) keeps no names; pass the port's name by a file or a message",
         component_name());
  return outcome == MPI_SUCCESS;
}

std::optional<std::string> find_port(std::string_view service, int error_class) {
  return launcher().with_component([&](const tessera_pmi& component) -> std::optional<std::string> {
    const char* port = nullptr;
    const int outcome = component.look_up_name
                            ? component.look_up_name(service_for_launcher(service).c_str(), &port)
                            : MPI_ERR_OTHER;
    if (!check(outcome, error_class)) return std::nullopt;
    return needs_escapes() ? unescaped(port) : port;
  });
}

bool change(decltype(tessera_pmi::publish_name) tessera_pmi::*call, std::string_view service,
            std::string_view port) {
  const int outcome = launcher().with_component([&](const tessera_pmi& component) -> int {
    if (!(component.*call)) return MPI_ERR_OTHER;
    return (component.*call)(service_for_launcher(service).c_str(), port_for_launcher(port).c_str());
  });
  return check(outcome, MPI_ERR_SERVICE);
}

}  // namespace

// These two look first, since some launchers say yes to anything.
void publish_name(std::string_view service, std::string_view port) {
  if (find_port(service, MPI_ERR_SERVICE) || !change(&tessera_pmi::publish_name, service, port))
    fail(MPI_ERR_SERVICE, "the service \"{:.80}\" is published already; unpublish it first", service);
}

void unpublish_name(std::string_view service, std::string_view port) {
  if (find_port(service, MPI_ERR_SERVICE) != port || !change(&tessera_pmi::unpublish_name, service, port))
    fail(MPI_ERR_SERVICE, "the service \"{:.80}\" is not published with that port", service);
}

std::string look_up_name(std::string_view service) {
  std::optional<std::string> port = find_port(service, MPI_ERR_NAME);
  if (!port) fail(MPI_ERR_NAME, "no job of this launcher has published the service \"{:.80}\"", service);
  return std::move(*port);
}

}  // namespace tessera::runtime

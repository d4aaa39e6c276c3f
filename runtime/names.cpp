// The names of services, which spawn.hpp declares.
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
         launcher().component_name());
  return outcome == MPI_SUCCESS;
}

std::optional<std::string> find_port(std::string_view service, int error_class) {
  std::string port;
  if (!check(launcher().look_up_name(service_for_launcher(service), port), error_class)) return std::nullopt;
  return needs_escapes() ? unescaped(port) : port;
}

bool change(decltype(&pmi::Launcher::publish_name) call, std::string_view service, std::string_view port) {
  return check((launcher().*call)(service_for_launcher(service), port_for_launcher(port)), MPI_ERR_SERVICE);
}

}  // namespace

// These two look the name up first, since some launchers report success for any request.
void publish_name(std::string_view service, std::string_view port) {
  if (find_port(service, MPI_ERR_SERVICE) || !change(&pmi::Launcher::publish_name, service, port))
    fail(MPI_ERR_SERVICE, "the service \"{:.80}\" is published already; unpublish it first", service);
}

void unpublish_name(std::string_view service, std::string_view port) {
  if (find_port(service, MPI_ERR_SERVICE) != port || !change(&pmi::Launcher::unpublish_name, service, port))
    fail(MPI_ERR_SERVICE, "the service \"{:.80}\" is not published with that port", service);
}

std::string look_up_name(std::string_view service) {
  std::optional<std::string> port = find_port(service, MPI_ERR_NAME);
  if (!port) fail(MPI_ERR_NAME, "no job of this launcher has published the service \"{:.80}\"", service);
  return std::move(*port);
}

}  // namespace tessera::runtime

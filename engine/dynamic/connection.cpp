#include "engine/dynamic/connection.hpp"

#include <charconv>

#include "core/base/immortal.hpp"
#include "core/mca/parameters.hpp"
#include "engine/agreement/creation.hpp"
#include "engine/collective/collective.hpp"
#include "engine/comm/duplicate.hpp"
#include "engine/comm/intercommunicator.hpp"
#include "engine/connect/encryption.hpp"
#include "engine/connect/handshake.hpp"
#include "engine/dynamic/leader_socket.hpp"
#include "engine/dynamic/port.hpp"
#include "engine/messaging/failures.hpp"
#include "runtime/failures.hpp"
#include "runtime/job.hpp"

namespace tessera {
namespace {

using namespace std::chrono_literals;

const Param<int> connect_timeout{
    "mpi_connect_timeout", 180, "Seconds for which MPI_Comm_connect waits to be accepted", {.minimum = 0}};

// Shared with a thread that accepts while another closes.
std::vector<std::shared_ptr<Port>>& open_ports() {
  static Immortal<std::vector<std::shared_ptr<Port>>> ports;
  return *ports;
}

PortName checked_port_name(std::string_view text) {
  const std::optional<PortName> name = PortName::parse(text);
  if (!name) fail(MPI_ERR_PORT, "port_name is \"{:.40}\", which did not come from MPI_Open_port", text);
  return *name;
}

std::shared_ptr<Port> own_port(std::string_view text) {
  const PortName name = checked_port_name(text);
  for (const std::shared_ptr<Port>& port : open_ports())
    if (port->name().secret == name.secret) return port;
  fail(MPI_ERR_PORT, "this process has no open port of that name");
}

std::chrono::milliseconds patience_from(const KeyValues& hints) {
  const std::optional<std::string_view> text = hints.get("timeout");
  if (!text) return connect_timeout * 1s;
  double seconds = -1;
  const char* end = text->data() + text->size();
  if (std::from_chars(text->data(), end, seconds).ptr != end || !(seconds >= 0 && seconds < 1e9))
    fail(MPI_ERR_INFO_VALUE, "the info key timeout is \"{}\", but must be a number of seconds", *text);
  return std::chrono::milliseconds{static_cast<std::int64_t>(1000 * seconds)};
}

OtherLeader leader_behind(LeaderSocket& socket, std::string secret = {}) {
  return {[&socket](const std::string& text) { return socket.swap(text); }, std::move(secret)};
}

// Once the handshake has begun, each group relies on the other to finish it, unless a process dies. So they
// use a communicator that the program cannot revoke.
Ref<Communicator> connect_over(Communicator& given, Rank root,
                               const std::function<OtherLeader()>& find_other_leader) {
  const Ref<Communicator> local = duplicate_for_library(given);
  const Creation entry{.parent = &given, .is_all_or_none = true};
  entry.run(*local, [&] { run(Collective{TESSERA_BARRIER, *local}); });
  try {
    const auto [remote, label] = connect_handshake(*local, root, find_other_leader);
    return connect_groups(local->group(), *remote, label, local->session(), *local->error_handler,
                          {.is_all_or_none = true});
  } catch (const Error& error) {
    throw Error{error};  // No longer a CommunicatorError, so that the call's own handler gets it.
  }
}

Ref<Communicator> connect_over_own(Communicator& local, Rank root, int error_class,
                                   const std::function<PortConnection()>& open) {
  PortConnection connection{};
  std::optional<LeaderSocket> socket;
  return connect_over(local, root, [&] {
    connection = open();
    socket.emplace(connection.socket.get(), error_class);
    if (runtime::job_services().must_encrypt() != 0) socket->start_tls(connection.role, connection.secret);
    return leader_behind(*socket, connection.secret);
  });
}

}  // namespace

std::string open_port() { return open_ports().emplace_back(std::make_shared<Port>())->name().text(); }

void close_port(std::string_view name) {
  const std::shared_ptr<Port> port = own_port(name);
  port->close();
  std::erase(open_ports(), port);
}

Ref<Communicator> accept_on_port(Communicator& local, Rank root,
                                 const std::function<PortRequest()>& at_root) {
  return connect_over_own(local, root, MPI_ERR_PORT,
                          [&] { return own_port(at_root().name)->accept([&] { throw_if_failed(local); }); });
}

Ref<Communicator> connect_to_port(Communicator& local, Rank root,
                                  const std::function<PortRequest()>& at_root) {
  return connect_over_own(local, root, MPI_ERR_PORT, [&] {
    const PortRequest request = at_root();
    return dial(checked_port_name(request.name), patience_from(request.hints),
                [&] { throw_if_failed(local); });
  });
}

Ref<Communicator> join_over_socket(Communicator& self, int socket) {
  LeaderSocket users_socket{socket, MPI_ERR_OTHER};
  return connect_over(self, 0, [&] { return leader_behind(users_socket); });
}

Ref<Communicator> spawn(Communicator& local, Rank root,
                        const std::function<std::vector<runtime::Program>()>& at_root,
                        const std::function<void(int count, int outcome)>& set_error_codes) {
  std::vector<runtime::Program> programs;
  const int count = std::stoi(ask_leader(local, root, [&] {
    programs = at_root();
    require_libcrypto();  // Before there are children who could not connect.
    std::int64_t total = 0;
    for (const runtime::Program& program : programs) total += program.count;
    if (total == 0 || total > INT32_MAX) fail(MPI_ERR_SPAWN, "a job cannot have {} processes", total);
    std::erase_if(programs, [](const runtime::Program& program) { return program.count == 0; });
    return std::to_string(total);
  }));

  set_error_codes(count, MPI_ERR_SPAWN);
  Ref<Communicator> children = connect_over_own(local, root, MPI_ERR_SPAWN, [&] {
    Port port;
    const runtime::SpawnedJob job = runtime::spawn(programs, port.name().text());
    return port.accept([&] {
      throw_if_failed(local);
      if (const std::optional<std::string> cause = runtime::spawn_failure(job))
        fail(MPI_ERR_SPAWN, "{}", *cause);
    });
  });
  set_error_codes(count, MPI_SUCCESS);
  return children;
}

Ref<Communicator> connect_to_parent(Communicator& world) try {
  const std::optional<std::string> port = runtime::message_from_parent();
  if (!port) return nullptr;
  Ref<Communicator> parent = connect_over_own(world, 0, MPI_ERR_SPAWN, [&] {
    return dial(checked_port_name(*port), std::chrono::milliseconds{INT32_MAX},
                [&] { throw_if_failed(world); });
  });
  parent->name = "MPI_COMM_PARENT";
  return parent;
} catch (const Error& error) {
  if (!runtime::tolerates_faults()) throw;
  // An error here would abort the parents too, whose own call fails, and who can go on.
  runtime::die(fmt::format("a spawned job ends, because it cannot connect to its parents: {}", error.what()));
}

}  // namespace tessera

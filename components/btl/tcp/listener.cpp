#include "listener.hpp"

#include <netinet/in.h>

#include <algorithm>

#include "silence.hpp"

namespace tessera::tcp {
namespace {

// A visitor that does not greet may be a rank that computes, for however long, so it has no time limit. There
// is room for all ranks and so many others. Beyond that the oldest is dropped, and connects again if it is a
// rank.
constexpr int room_for_strays = 128;

// Sets the address's port.
Descriptor listen_at(Address& address, int port) {
  address.port = static_cast<std::uint16_t>(port);
  sockaddr_storage storage;
  socklen_t length = address.to(storage);
  Descriptor socket{::socket(storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (port != 0) set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  auto* generic = reinterpret_cast<sockaddr*>(&storage);
  if (bind(socket.get(), generic, length) != 0 || listen(socket.get(), SOMAXCONN) != 0 ||
      getsockname(socket.get(), generic, &length) != 0)
    return {};
  address.port =
      ntohs(reinterpret_cast<const sockaddr_in&>(storage).sin_port);  // The same place in both families.
  return socket;
}

}  // namespace

std::vector<Address> Listener::listen_on(const std::vector<Address>& addresses, PortRange ports) {
  const int last = ports.first == 0 ? 0 : std::min(ports.first + ports.count - 1, 65535);
  std::vector<Address> open;
  for (Address address : addresses) {
    Descriptor socket;
    for (int port = ports.first; port <= last && !socket; ++port) socket = listen_at(address, port);
    if (!socket) continue;
    Door& door = doors_.emplace_back(*this, std::move(socket));
    poller_.add(door.socket, door);
    open.push_back(address);
  }
  return open;
}

// It takes in many at once, since the next call of MPI may be far off.
bool Listener::Door::on_ready() {
  int admitted = 0;
  for (; admitted < room_for_strays; ++admitted) {
    Descriptor accepted{accept4(socket.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    if (!accepted) break;
    owner.admit(std::move(accepted));
  }
  if (admitted > 0) return true;
  if (errno != EMFILE && errno != ENFILE) return false;
  for (Visitor& visitor : owner.visitors_)
    if (visitor.leave()) return true;
  plugin::fatal("no descriptor is left for a connection; raise the limit with ulimit -n");
}

void Listener::admit(Descriptor socket) {
  const auto is_present = [](const Visitor& visitor) { return static_cast<bool>(visitor.socket); };
  if (std::count_if(visitors_.begin(), visitors_.end(), is_present) >= job().job_size() + room_for_strays)
    std::find_if(visitors_.begin(), visitors_.end(), is_present)->leave();
  keep_alive(socket);
  Visitor& visitor = visitors_.emplace_back(*this, std::move(socket));
  poller_.add(visitor.socket, visitor);
  if (!send_message(visitor.socket, Challenge{protocol_mark, visitor.nonce})) visitor.leave();
}

bool Listener::Visitor::on_ready() {
  if (!socket) return false;
  if (greeting.read(socket) == Arriving<Greeting>::State::incomplete) return false;
  Descriptor leaving = leave();
  const auto [from, their_nonce, their_proof] = greeting.message;
  const tessera_process self = job().self();
  tessera_process peer = 0;
  if (!greeting.is_complete() || their_proof != proof(Role::connector, from, self, nonce, their_nonce) ||
      job().process_named(from, &peer) != MPI_SUCCESS) {
    plugin::verbose(1, "dropped a connection that did not prove to come from this job");
  } else if (send_message(leaving, Welcome{proof(Role::listener, from, self, nonce, their_nonce)})) {
    owner.established_(peer, std::move(leaving));
  }
  return true;
}

Descriptor Listener::Visitor::leave() {
  if (socket) owner.poller_.remove(socket);
  return std::move(socket);
}

void Listener::tidy() {
  visitors_.remove_if([](const Visitor& visitor) { return !visitor.socket; });
}

}  // namespace tessera::tcp

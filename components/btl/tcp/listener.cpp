#include "listener.hpp"

#include <netinet/in.h>

#include <algorithm>

namespace tessera::tcp {
namespace {

// A rank that is dropped for either reason, say because it was computing, simply connects again.
constexpr auto patience = std::chrono::seconds{10};
constexpr std::ptrdiff_t most_visitors = 128;

// Sets the address's port.
Descriptor listen_at(Address& address, int port) {
  address.port = static_cast<std::uint16_t>(port);
  sockaddr_storage storage;
  socklen_t length = address.to(storage);
  Descriptor socket{::socket(storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  const int on = 1;
  if (port != 0) setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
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

bool Listener::Door::on_ready() {
  Descriptor accepted{accept4(socket.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
  if (accepted) {
    owner.admit(std::move(accepted));
    return true;
  }
  if (errno != EMFILE && errno != ENFILE) return false;
  for (Visitor& visitor : owner.visitors_)
    if (visitor.leave()) return true;
  plugin::fatal("no descriptor is left for a connection; raise the limit with ulimit -n");
}

void Listener::admit(Descriptor socket) {
  const auto is_present = [](const Visitor& visitor) { return static_cast<bool>(visitor.socket); };
  if (std::count_if(visitors_.begin(), visitors_.end(), is_present) >= most_visitors)
    std::find_if(visitors_.begin(), visitors_.end(), is_present)->leave();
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

void Listener::tidy(Clock::time_point now) {
  for (Visitor& visitor : visitors_)
    if (now - visitor.arrival > patience) visitor.leave();
  visitors_.remove_if([](const Visitor& visitor) { return !visitor.socket; });
}

}  // namespace tessera::tcp

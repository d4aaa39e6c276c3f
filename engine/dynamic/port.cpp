// After the handshake of the SDK the client sends one more word, a confirmation: it may have reached the port
// at several addresses, or have given up meanwhile.
#include "engine/dynamic/port.hpp"

#include <netinet/tcp.h>
#include <sys/stat.h>

#include <tessera/sockets/handshake.hpp>
#include <tessera/sockets/interfaces.hpp>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/mca/parameters.hpp"
#include "core/os/random.hpp"
#include "core/shm/job_memory.hpp"

namespace tessera {
namespace {

using namespace std::chrono_literals;
namespace sockets = plugin::sockets;
using sockets::Clock;
using sockets::HandshakeState;
using Confirmation = std::uint64_t;

const Param<int> lowest_port{"mpi_port_min",
                             0,
                             "Lowest TCP port for MPI_Open_port and spawning; 0 lets the kernel choose any",
                             {.minimum = 0, .maximum = 65535}};

constexpr std::uint64_t port_mark = 0x0000000174726f50;  // "Port", and the version of the protocol.
// For the kernels' own handshake, which needs nothing of the process that owns the port.
constexpr auto time_to_answer = 10s;
constexpr std::size_t most_pending_clients = 128;

sockets::Credentials credentials_of(const PortName& port) { return {port_mark, port.secret.data()}; }

PortConnection connection_to(const PortName& port, Descriptor socket, sockets::Role role) {
  return {std::move(socket), {port.secret.begin(), port.secret.end()}, role};
}

// A host that drops out is noticed within a minute. Accepted sockets inherit these options.
void set_options(const Descriptor& socket) {
  sockets::set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  sockets::set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  sockets::set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 20);
  sockets::set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 5);
  sockets::set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 5);
}

// Equal for processes that reach each other by loopback.
std::uint64_t this_host() {
  struct stat status {};
  ::stat("/proc/self/ns/net", &status);
  return stable_hash(fmt::format("{} {}", this_host_name(), status.st_ino));
}

// IPv4 comes first, since a port's name may not have room for all.
std::vector<std::string> own_addresses() {
  std::vector<std::string> addresses;
  const std::vector<sockets::Interface> interfaces = sockets::list_interfaces();
  for (const bool version_4 : {true, false})
    for (const sockets::Interface& interface : interfaces)
      if (interface.is_usable() && !interface.is_loopback() && interface.address.is_version_4() == version_4)
        addresses.push_back(interface.address.text_without_port());
  return addresses;
}

// An address that this host has too, as docker0's often is, would lead back here.
std::vector<std::string> addresses_to_dial(const PortName& port) {
  if (port.host == this_host()) return {"127.0.0.1"};
  std::vector<std::string> addresses = port.addresses;
  const std::vector<std::string> own = own_addresses();
  std::erase_if(addresses, [&](const std::string& address) { return std::ranges::count(own, address) > 0; });
  if (addresses.empty()) return {"127.0.0.1"};  // It is this host under another name.
  return addresses;
}

// A client's connection to one of a port's addresses.
struct Attempt {
  Attempt(std::string host, std::uint16_t number) : address{std::move(host)} {
    sockets::Address target = sockets::Address::parse(address).value();
    target.port = number;
    socket = sockets::start_connecting(target);
    if (socket)
      set_options(socket);
    else
      error = errno;
  }

  // Returns whether the port's owner has proved itself.
  bool advance(const PortName& port) {
    if (!socket) return false;
    const HandshakeState state = handshake.advance(socket, credentials_of(port));
    if (state == HandshakeState::done) return true;
    if (state != HandshakeState::pending) give_up(state == HandshakeState::lost ? errno : ECONNREFUSED);
    return false;
  }

  void give_up(int reason) {
    error = reason;
    socket.close();
  }

  std::string address;
  Descriptor socket;
  sockets::ClientHandshake handshake;
  int error = 0;
};

}  // namespace

struct Port::PendingClient {
  // Closes the socket if the step has failed.
  bool has_passed(HandshakeState step) {
    if (step != HandshakeState::done && step != HandshakeState::pending) socket.close();
    return step == HandshakeState::done;
  }

  Descriptor socket;
  sockets::ServerHandshake handshake{};
  sockets::Incoming<Confirmation> confirmation{};
  bool is_welcomed = false;
};

Port::Port()
    : name_{.host = this_host(),
            .secret = random_value<decltype(name_.secret)>(),
            .addresses = own_addresses()} {
  constexpr int ports_tried = 1025;
  for (const char* any : {"::", "0.0.0.0"}) {
    sockets::Address address = *sockets::Address::parse(any);
    socket_ = sockets::listen_at(address, {lowest_port, ports_tried});
    name_.number = address.port;
    if (socket_) break;
  }
  if (!socket_) fail(MPI_ERR_PORT, "cannot listen on a TCP port: {}", std::strerror(errno));
  set_options(socket_);
}

Port::~Port() { close(); }

void Port::close() {
  ::shutdown(socket_.get(), SHUT_RDWR);  // A forked child may still have the socket.
  socket_.close();
  clients_.clear();
}

// When the list is full, the oldest client is dropped. If it has been welcomed, new ones wait in the kernel's
// queue instead.
void Port::admit() {
  while (clients_.size() < most_pending_clients || !clients_.front().is_welcomed) {
    Descriptor socket = sockets::accept_from(socket_);
    if (!socket && (errno == EMFILE || errno == ENFILE))
      fail(MPI_ERR_PORT, "no descriptor is left for a client; raise the limit with ulimit -n");
    if (!socket) return;
    if (clients_.size() == most_pending_clients) clients_.pop_front();
    PendingClient& client = clients_.emplace_back(PendingClient{std::move(socket)});
    if (!client.handshake.send_challenge(client.socket, port_mark)) client.socket.close();
    if (clients_.size() % 8 == 0) return;  // So that a burst of clients does not push out its first.
  }
}

// One client is welcomed at a time, since a welcomed client waits without a time limit.
Descriptor Port::take_proven_client() {
  clients_.remove_if([](const PendingClient& client) { return !client.socket; });
  for (PendingClient& client : clients_) {
    if (!client.has_passed(client.handshake.read_greeting(client.socket, credentials_of(name_)))) continue;
    if (std::ranges::none_of(clients_, &PendingClient::is_welcomed)) {
      client.is_welcomed = true;
      client.handshake.send_welcome(client.socket, credentials_of(name_));  // If it fails, so does the read.
    }
    if (client.is_welcomed && client.has_passed(client.confirmation.read(client.socket))) {
      client.is_welcomed = false;
      return std::exchange(client.socket, Descriptor{});
    }
  }
  return {};
}

PortConnection Port::accept(const std::function<void()>& check) {
  Clock::time_point last_check = Clock::now();
  for (SocketWait wait;; wait.pause()) {
    if (!socket_) fail(MPI_ERR_PORT, "the port was closed while this call waited for a client");
    admit();
    if (Descriptor socket = take_proven_client())
      return connection_to(name_, std::move(socket), sockets::Role::server);
    if (Clock::now() - last_check > 100ms) {
      check();
      last_check = Clock::now();
    }
    wait.loop.wake_on(socket_.get());
    for (const PendingClient& client : clients_) wait.loop.wake_on(client.socket.get());
  }
}

PortConnection dial(const PortName& port, std::chrono::milliseconds timeout,
                    const std::function<void()>& check) {
  std::list<Attempt> attempts;
  for (const std::string& address : addresses_to_dial(port)) attempts.emplace_back(address, port.number);

  const Clock::time_point began = Clock::now();
  for (SocketWait wait;; wait.pause()) {
    for (Attempt& attempt : attempts) {
      if (attempt.advance(port)) {
        sockets::send_message(attempt.socket, Confirmation{});
        return connection_to(port, std::move(attempt.socket), sockets::Role::client);
      }
      if (attempt.socket && Clock::now() - began > time_to_answer &&
          !sockets::is_connected(attempt.socket.get()))
        attempt.give_up(ETIMEDOUT);
      if (attempt.socket) wait.loop.wake_on(attempt.socket.get());
    }
    if (std::ranges::all_of(attempts, [](const Attempt& attempt) { return !attempt.socket; })) break;
    check();
    if (Clock::now() - began > timeout)
      fail(MPI_ERR_PORT, "nobody has accepted within {} s; the info key \"timeout\" allows more",
           timeout / 1s);
  }

  std::string reasons;
  for (const Attempt& attempt : attempts)
    reasons +=
        fmt::format("{}{}: {}", reasons.empty() ? "" : "; ", attempt.address, std::strerror(attempt.error));
  fail(MPI_ERR_PORT, "the port is closed or out of reach (TCP port {} at {})", port.number, reasons);
}

}  // namespace tessera

// The owner sends a random number. The client answers with its own and a proof, and the owner with a proof.
// The client then confirms, since it may have reached the owner at several addresses, or have given up.
#include "engine/dynamic/port.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <tessera/keyed_hash.hpp>

#include "core/base/error.hpp"
#include "core/mca/parameters.hpp"
#include "core/os/random.hpp"
#include "engine/dynamic/sockets.hpp"

namespace tessera {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Word = std::uint64_t;

const Param<int> lowest_port{"mpi_port_min",
                             0,
                             "Lowest TCP port for MPI_Open_port and spawning; 0 lets the kernel choose any",
                             {.minimum = 0, .maximum = 65535}};

// For the kernels' own handshake, which needs nothing of the owner's process.
constexpr auto time_to_answer = 10s;
constexpr std::size_t most_visitors = 128;

enum Role : Word { client, owner };

Word proof(const PortName& port, Role role, Word challenge, Word reply) {
  return plugin::keyed_hash(port.secret.data(), {role, challenge, reply});
}

Line line_to(const PortName& port, Descriptor socket) {
  return {std::move(socket), {port.secret.begin(), port.secret.end()}};
}

// A connection in its handshake, which consists of whole words.
struct Handshake {
  void say(std::initializer_list<Word> words) const {
    ::send(socket.get(), words.begin(), words.size() * sizeof(Word),
           MSG_NOSIGNAL);  // Else the next read fails.
  }

  // Whether that many have come by now. Closes the socket if it fails.
  bool has_heard(std::size_t words) {
    const std::size_t bytes = words * sizeof(Word);
    if (!socket || bytes_heard >= bytes) return static_cast<bool>(socket);
    const ssize_t count =
        ::recv(socket.get(), reinterpret_cast<char*>(heard) + bytes_heard, bytes - bytes_heard, 0);
    if (count > 0) bytes_heard += static_cast<std::size_t>(count);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) {
      error = count == 0 ? ECONNRESET : errno;
      socket.close();
    }
    return bytes_heard == bytes;
  }

  Descriptor socket;
  Word own_number = random_value<Word>();
  Word heard[3] = {};
  std::size_t bytes_heard = 0;
  bool has_replied = false;
  int error = 0;
};

Handshake start_dialling(const std::string& address, std::uint16_t number) {
  Descriptor socket = start_connecting(address, number);
  const int error = socket ? 0 : errno;
  return {.socket = std::move(socket), .error = error};
}

// An address that this host has too, as docker0's often is, leads only here.
std::vector<std::string> addresses_to_dial(const PortName& port) {
  if (port.host == this_host()) return {"127.0.0.1"};
  std::vector<std::string> addresses = port.addresses;
  const std::vector<std::string> own = own_addresses();
  const auto is_own = [&](const std::string& address) { return std::ranges::count(own, address) > 0; };
  // Unless all are: then it is this host under another name.
  if (std::ranges::all_of(addresses, is_own)) return {"127.0.0.1"};
  std::erase_if(addresses, is_own);
  return addresses;
}

// Returns whether the owner has proved itself.
bool advance_as_client(Handshake& attempt, const PortName& port) {
  if (attempt.has_heard(1) && !std::exchange(attempt.has_replied, true))
    attempt.say({attempt.own_number, proof(port, client, attempt.heard[0], attempt.own_number)});
  if (!attempt.has_replied || !attempt.has_heard(2)) return false;
  if (attempt.heard[1] == proof(port, owner, attempt.heard[0], attempt.own_number)) return true;
  attempt.error = ECONNREFUSED;
  attempt.socket.close();
  return false;
}

}  // namespace

struct Port::Visitor : Handshake {};

Port::Port()
    : name_{.host = this_host(),
            .secret = random_value<decltype(name_.secret)>(),
            .addresses = own_addresses()} {
  constexpr int ports_tried = 1024;
  const int last = lowest_port == 0 ? 0 : std::min(lowest_port + ports_tried, 65535);
  for (int number = lowest_port; number <= last && !socket_; ++number)
    socket_ = listen_at(name_.number = static_cast<std::uint16_t>(number));
  if (!socket_) fail(MPI_ERR_PORT, "cannot listen on a TCP port: {}", std::strerror(errno));
}

Port::~Port() { close(); }

void Port::close() {
  ::shutdown(socket_.get(), SHUT_RDWR);  // A forked child may still have the socket.
  socket_.close();
  visitors_.clear();
}

// Further clients wait in the kernel's queue. The oldest silent visitor makes room only if none is proven.
void Port::admit() {
  while (visitors_.size() < most_visitors || !visitors_.front().has_replied) {
    Descriptor socket{::accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    if (!socket && (errno == EMFILE || errno == ENFILE))
      fail(MPI_ERR_PORT, "no descriptor is left for a client; raise the limit with ulimit -n");
    if (!socket) return;
    if (visitors_.size() == most_visitors) visitors_.pop_front();
    const Visitor& visitor = visitors_.emplace_back(Visitor{{std::move(socket)}});
    visitor.say({visitor.own_number});
    if (visitors_.size() % 8 == 0) return;  // So that a crowd of clients does not push out its first.
  }
}

// One at a time is told the owner's proof, as a client that has it waits without a time limit.
Descriptor Port::take_proven_visitor() {
  visitors_.remove_if([](const Visitor& visitor) { return !visitor.socket; });
  for (Visitor& visitor : visitors_) {
    if (!visitor.has_heard(2)) continue;
    if (visitor.heard[1] != proof(name_, client, visitor.own_number, visitor.heard[0])) {
      visitor.socket.close();
      continue;
    }
    if (std::ranges::any_of(visitors_, &Visitor::has_replied) && !visitor.has_replied) continue;
    if (!std::exchange(visitor.has_replied, true))
      visitor.say({proof(name_, owner, visitor.own_number, visitor.heard[0])});
    if (visitor.has_heard(3)) {
      visitor.has_replied = false;
      return std::exchange(visitor.socket, Descriptor{});
    }
  }
  return {};
}

Line Port::accept(const std::function<void()>& check) {
  Clock::time_point last_check = Clock::now();
  for (SocketWait wait;;) {
    if (!socket_) fail(MPI_ERR_PORT, "the port was closed while this call waited for a client");
    admit();
    if (Descriptor socket = take_proven_visitor()) return line_to(name_, std::move(socket));
    if (Clock::now() - last_check > 100ms) {
      check();
      last_check = Clock::now();
    }
    std::vector<pollfd> descriptors{{socket_.get(), POLLIN, 0}};
    for (const Visitor& visitor : visitors_) descriptors.push_back({visitor.socket.get(), POLLIN, 0});
    wait.pause(descriptors);
  }
}

Line dial(const PortName& port, std::chrono::milliseconds patience, const std::function<void()>& check) {
  const std::vector<std::string> addresses = addresses_to_dial(port);
  std::vector<Handshake> attempts;
  attempts.reserve(addresses.size());
  for (const std::string& address : addresses) attempts.push_back(start_dialling(address, port.number));

  const Clock::time_point began = Clock::now();
  for (SocketWait wait;;) {
    std::vector<pollfd> descriptors;
    for (Handshake& attempt : attempts) {
      if (advance_as_client(attempt, port)) {
        attempt.say({0});
        return line_to(port, std::move(attempt.socket));
      }
      if (attempt.socket && Clock::now() - began > time_to_answer && !is_connected(attempt.socket)) {
        attempt.error = ETIMEDOUT;
        attempt.socket.close();
      }
      if (attempt.socket) descriptors.push_back({attempt.socket.get(), POLLIN, 0});
    }
    if (descriptors.empty()) break;
    check();
    if (Clock::now() - began > patience)
      fail(MPI_ERR_PORT, "nobody has accepted within {} s; the info key \"timeout\" allows more",
           patience / 1s);
    wait.pause(descriptors);
  }

  std::string reasons;
  for (std::size_t place = 0; place < attempts.size(); ++place)
    reasons += fmt::format("{}{}: {}", place > 0 ? "; " : "", addresses[place],
                           std::strerror(attempts[place].error));
  fail(MPI_ERR_PORT, "the port is closed or out of reach (TCP port {} at {})", port.number, reasons);
}

}  // namespace tessera

#include "tools/mpiexec/node/request_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstring>

namespace tessera::launcher {
namespace {

bool is_own_user(int socket) {
  ucred peer{};
  socklen_t bytes = sizeof peer;
  return ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) == 0 &&
         (peer.uid == ::geteuid() || peer.uid == 0);
}

}  // namespace

RequestSocket::RequestSocket(JobNumber job, tessera_launch_header& header)
    : job_(job),
      cookie_(header.cookie),
      listener_(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t bytes = sizeof address;
  // Without a name, the kernel chooses a free one of five letters.
  if (listener_ && ::bind(listener_.get(), generic, sizeof address.sun_family) == 0 &&
      ::listen(listener_.get(), SOMAXCONN) == 0 && ::getsockname(listener_.get(), generic, &bytes) == 0)
    std::string_view(address.sun_path + 1).copy(header.request_socket, sizeof header.request_socket - 1);
  else if (header.host_count > 1 || header.spawned)  // A first job on one host can do without.
    cannot("open a socket for the ranks' requests");
  else
    listener_.close();
}

void RequestSocket::watch(EventLoop& loop) const {
  if (listener_) loop.wake_on(listener_.get());
  for (const Client& client : clients_) loop.wake_on(client.socket.get());
}

// Accepts a limited number, so that a flood of connections does not starve the event loop.
void RequestSocket::accept_clients() {
  constexpr int most = 64;
  for (int count = 0; listener_ && count < most; ++count) {
    Descriptor socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket && (errno == EAGAIN || errno == ECONNABORTED)) return;
    if (!socket) {
      listener_.close();
      cannot("take a rank's request");
    }
    if (!is_own_user(socket.get())) continue;
    if (clients_.size() >= 2 * most) clients_.erase(clients_.begin());  // If it was a rank, it reconnects.
    clients_.push_back({std::move(socket)});
  }
}

void RequestSocket::read_request(Client& client, std::vector<Request>& requests) {
  static struct {
    tessera_launch_request head;
    char value[TESSERA_REQUEST_VALUE_BYTES];
  } packet;
  const ssize_t bytes = ::recv(client.socket.get(), &packet, sizeof packet, MSG_TRUNC);
  if (bytes < 0 && errno == EAGAIN) return;
  Descriptor socket = std::move(client.socket);
  const tessera_launch_request& head = packet.head;
  if (bytes < ssize_t{sizeof head} || bytes > ssize_t{sizeof packet} || head.cookie != cookie_) return;

  waiting_[++last_ticket_] = std::move(socket);
  std::string value(packet.value, bytes - sizeof head);
  if (head.kind == TESSERA_REQUEST_PART) {
    parts_[head.rank] += value;
    return reply({job_, last_ticket_, TESSERA_REPLY_YES});
  }
  if (head.kind != TESSERA_REQUEST_PUT && head.kind != TESSERA_REQUEST_GET)
    if (const auto start = parts_.extract(head.rank)) value.insert(0, start.mapped());
  requests.push_back({.asker = {job_, head.rank},
                      .ticket = last_ticket_,
                      .kind = head.kind,
                      .round = head.round,
                      .owner = head.owner,
                      .subject = head.subject,
                      .key = std::string(head.key, ::strnlen(head.key, sizeof head.key)),
                      .value = std::move(value)});
}

std::vector<Request> RequestSocket::receive() {
  accept_clients();
  std::vector<Request> requests;
  for (Client& client : clients_) read_request(client, requests);
  std::erase_if(clients_, [](const Client& client) { return !client.socket; });
  return requests;
}

void RequestSocket::reply(const Answer& answer) {
  const auto client = waiting_.extract(answer.ticket);
  if (!client) return;
  const tessera_launch_reply head{answer.outcome, 0};
  const std::string packet = std::string(reinterpret_cast<const char*>(&head), sizeof head) + answer.value;
  ::send(client.mapped().get(), packet.data(), packet.size(), MSG_NOSIGNAL);
}

void RequestSocket::tick() {
  for (Client& client : clients_) ++client.silent_ticks;
  std::erase_if(clients_, [](const Client& client) { return client.silent_ticks > 5 * ticks_per_second; });
}

}  // namespace tessera::launcher

#include "tools/mpiexec/request_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstring>

#include "tools/mpiexec/clock.hpp"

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

void RequestSocket::add_interests(std::vector<pollfd>& interests) const {
  if (listener_) interests.push_back({listener_.get(), POLLIN, 0});
  for (const Caller& caller : callers_) interests.push_back({caller.socket.get(), POLLIN, 0});
}

// Few at a time, so that a flood of callers keeps nothing else waiting.
void RequestSocket::accept_callers() {
  constexpr int most = 64;
  for (int count = 0; listener_ && count < most; ++count) {
    Descriptor socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket && (errno == EAGAIN || errno == ECONNABORTED)) return;
    if (!socket) {
      listener_.close();
      cannot("take a rank's request");
    }
    if (!is_own_user(socket.get())) continue;
    if (callers_.size() >= 2 * most) callers_.erase(callers_.begin());  // A rank would call again.
    callers_.push_back({std::move(socket)});
  }
}

void RequestSocket::listen_to(Caller& caller, std::vector<Request>& requests) {
  static struct {
    tessera_launch_request head;
    char value[TESSERA_REQUEST_VALUE_BYTES];
  } packet;
  const ssize_t bytes = ::recv(caller.socket.get(), &packet, sizeof packet, MSG_TRUNC);
  if (bytes < 0 && errno == EAGAIN) return;
  Descriptor socket = std::move(caller.socket);
  const tessera_launch_request& head = packet.head;
  if (bytes < ssize_t{sizeof head} || bytes > ssize_t{sizeof packet} || head.cookie != cookie_) return;

  waiting_[++last_ticket_] = std::move(socket);
  requests.push_back({.asker = {job_, head.rank},
                      .ticket = last_ticket_,
                      .kind = head.kind,
                      .round = head.round,
                      .owner = head.owner,
                      .subject = head.subject,
                      .key = std::string(head.key, ::strnlen(head.key, sizeof head.key)),
                      .value = std::string(packet.value, bytes - sizeof head)});
}

std::vector<Request> RequestSocket::receive() {
  accept_callers();
  std::vector<Request> requests;
  for (Caller& caller : callers_) listen_to(caller, requests);
  std::erase_if(callers_, [](const Caller& caller) { return !caller.socket; });
  return requests;
}

void RequestSocket::reply(const Answer& answer) {
  const auto caller = waiting_.extract(answer.ticket);
  if (!caller) return;
  const tessera_launch_reply head{answer.outcome, 0};
  const std::string packet = std::string(reinterpret_cast<const char*>(&head), sizeof head) + answer.value;
  ::send(caller.mapped().get(), packet.data(), packet.size(), MSG_NOSIGNAL);
}

void RequestSocket::tick() {
  for (Caller& caller : callers_) ++caller.silent_ticks;
  std::erase_if(callers_, [](const Caller& caller) { return caller.silent_ticks > 5 * ticks_per_second; });
}

}  // namespace tessera::launcher

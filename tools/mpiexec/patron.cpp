#include "tools/mpiexec/patron.hpp"

#include <sys/socket.h>

#include <cerrno>

#include "tools/mpiexec/processes.hpp"

namespace tessera::launcher {
namespace {

constexpr int lifeline = STDIN_FILENO;

tessera_launch_header header_for_requests() {
  tessera_launch_header header{};
  random_bytes(sizeof header.cookie).copy(reinterpret_cast<char*>(&header.cookie), sizeof header.cookie);
  header.version = TESSERA_LAUNCH_VERSION;
  header.size = sizeof header;
  return header;
}

}  // namespace

Patron::Patron(Tree& tree) : tree_(tree), header_(header_for_requests()), socket_(first_job, header_) {
  ucred peer{};
  socklen_t bytes = sizeof peer;
  if (::getsockopt(lifeline, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) != 0)
    refuse("{} is only for programs that call MPI_Comm_spawn.", TESSERA_SERVER_FLAG);
  pid_ = peer.pid;
  ::send(lifeline, &header_, sizeof header_, MSG_NOSIGNAL);
}

void Patron::order_exit(int status) const {
  const auto byte = static_cast<unsigned char>(status);
  ::send(lifeline, &byte, sizeof byte, MSG_NOSIGNAL);
}

void Patron::add_interests(std::vector<pollfd>& interests) const {
  socket_.add_interests(interests);
  if (state_ != State::gone) interests.push_back({lifeline, POLLIN, 0});
}

void Patron::pump() {
  for (Request& request : socket_.receive()) {
    parts_ += request.value;
    if (request.kind == TESSERA_REQUEST_PART) {
      reply({first_job, request.ticket, TESSERA_REPLY_YES});
    } else {
      request.value = std::exchange(parts_, {});
      tree_.send(root, AskSupervisor{std::move(request)});
    }
  }
  char goodbye = 0;
  const ssize_t bytes = ::recv(lifeline, &goodbye, sizeof goodbye, MSG_DONTWAIT);
  if (bytes > 0) state_ = State::leaving;
  if (bytes == 0 || (bytes < 0 && errno != EAGAIN)) state_ = State::gone;
}

// A child that the singleton has forked keeps the lifeline open.
void Patron::tick() {
  socket_.tick();
  if (pid_ > 0 && has_ended(pid_)) state_ = State::gone;
}

}  // namespace tessera::launcher

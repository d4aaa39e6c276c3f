#include "tools/mpiexec/supervisor/singleton_client.hpp"

#include <sys/socket.h>

#include <cerrno>

#include "core/os/random.hpp"
#include "tools/mpiexec/process/descendants.hpp"

namespace tessera::launcher {
namespace {

constexpr int singleton_socket = STDIN_FILENO;

tessera_launch_header header_for_requests() {
  tessera_launch_header header{};
  header.cookie = random_value<std::uint64_t>();
  header.version = TESSERA_LAUNCH_VERSION;
  header.size = sizeof header;
  return header;
}

}  // namespace

SingletonClient::SingletonClient(Tree& tree)
    : tree_(tree), header_(header_for_requests()), socket_(first_job, header_) {
  ucred peer{};
  socklen_t bytes = sizeof peer;
  if (::getsockopt(singleton_socket, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) != 0)
    refuse("{} is only for programs that call MPI_Comm_spawn.", TESSERA_SERVER_FLAG);
  pid_ = peer.pid;
  ::send(singleton_socket, &header_, sizeof header_, MSG_NOSIGNAL);
}

void SingletonClient::order_exit(int status) const {
  const auto byte = static_cast<unsigned char>(status);
  ::send(singleton_socket, &byte, sizeof byte, MSG_NOSIGNAL);
}

void SingletonClient::watch(EventLoop& loop) const {
  socket_.watch(loop);
  if (state_ != State::gone) loop.wake_on(singleton_socket);
}

void SingletonClient::pump() {
  for (Request& request : socket_.receive()) tree_.send(root, AskSupervisor{std::move(request)});
  char goodbye = 0;
  const ssize_t bytes = ::recv(singleton_socket, &goodbye, sizeof goodbye, MSG_DONTWAIT);
  if (bytes > 0) state_ = State::leaving;
  if (bytes == 0 || (bytes < 0 && errno != EAGAIN)) state_ = State::gone;
}

// The socket may stay open after the singleton has died, if it has forked a child.
void SingletonClient::tick() {
  socket_.tick();
  if (pid_ > 0 && has_ended(pid_)) state_ = State::gone;
}

}  // namespace tessera::launcher

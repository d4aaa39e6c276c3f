#include "server.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <tessera/quiet_thread.hpp>

#include "../shared/orphan.hpp"

namespace tessera::singleton {
namespace {

struct Launch {
  Launch(const std::string& mpiexec, int input) : path(mpiexec) {
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    // In a group of its own, it leaves Ctrl-C to the program.
    sigset_t none;
    ::sigemptyset(&none);
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setsigmask(&attributes, &none);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  }
  ~Launch() {
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
  }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  std::string path;
  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
  int error = 0;
};

int spawn_and_exit(void* argument) {
  Launch& launch = *static_cast<Launch*>(argument);
  char flag[] = TESSERA_SERVER_FLAG;
  char* arguments[] = {launch.path.data(), flag, nullptr};
  launch.error =
      ::posix_spawn(nullptr, arguments[0], &launch.actions, &launch.attributes, arguments, environ);
  ::_exit(0);
}

// Starts mpiexec through a child that exits at once and sends no signal, so the program gets no SIGCHLD, and
// its calls of `wait` find nothing. Returns an errno.
int start_as_orphan(const std::string& mpiexec, int input) {
  Launch launch(mpiexec, input);
  alignas(64) static char stack[128 * 1024];
  const plugin::BlockedSignals since_the_child_shares_our_memory;
  const pid_t child = ::clone(spawn_and_exit, stack + sizeof stack, CLONE_VM | CLONE_VFORK, &launch);
  if (child < 0) return errno;
  ::waitpid(child, nullptr, __WALL);
  return launch.error;
}

// The program may have closed a standard stream, whose number must then stay unused.
int above_standard_streams(int descriptor) {
  if (descriptor > STDERR_FILENO) return descriptor;
  const int moved = ::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ::close(descriptor);
  return moved;
}

}  // namespace

// A thread, because a child's abort must also end a program that computes.
void Server::watch() const {
  unsigned char status = 0;
  const ssize_t bytes = TEMP_FAILURE_RETRY(::recv(lifeline_, &status, sizeof status, 0));
  if (bytes > 0) ::_exit(status);
  if (!leaving_) pmi_shared::end_without_launcher(0);
}

void Server::start(const std::string& mpiexec, int universe_size) {
  if (is_running()) return;
  const auto failure = [&](const char* reason) {
    return std::runtime_error("cannot start " + mpiexec +
                              ", which a program without a launcher needs: " + reason);
  };
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) throw failure(std::strerror(errno));
  for (int& end : ends) end = above_standard_streams(end);
  const int error = start_as_orphan(mpiexec, ends[1]);
  ::close(ends[1]);

  tessera_launch_header header{};
  if (error != 0 || TEMP_FAILURE_RETRY(::recv(ends[0], &header, sizeof header, 0)) <= 0) {
    ::close(ends[0]);
    throw failure(error != 0 ? std::strerror(error) : "it exited at once");
  }
  requests.set_server(header, universe_size);
  lifeline_ = ends[0];
  watcher_ = plugin::start_quiet_thread([this] { watch(); });
}

void Server::leave() {
  if (!watcher_.joinable()) return;
  std::fflush(stdout);  // If a child fails now, `watch` exits without flushing.
  leaving_ = true;
  ::send(lifeline_, "", 1, MSG_NOSIGNAL);
  watcher_.join();
}

}  // namespace tessera::singleton

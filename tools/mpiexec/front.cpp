#include "tools/mpiexec/front.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "core/os/messages.hpp"
#include "tools/mpiexec/node/daemon.hpp"
#include "tools/mpiexec/process/descendants.hpp"
#include "tools/mpiexec/stdio/input.hpp"
#include "tools/mpiexec/supervisor/supervisor.hpp"

namespace tessera::launcher {
namespace {

// Returns the limit as it was.
rlimit raise_descriptor_limit() {
  rlimit original{};
  if (::getrlimit(RLIMIT_NOFILE, &original) != 0) cannot("read the limit on descriptors");
  const rlimit highest{original.rlim_max, original.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &highest);
  return original;
}

// With a group and a name of its own, the supervisor outlives a SIGKILL to mpiexec's group or name.
void become_supervisor(pid_t front) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_NAME, "tessera-job");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::prctl(PR_SET_PDEATHSIG, Signals::orphaned());
  if (::getppid() != front) ::_exit(status::failed);
}

// Returns what waitpid says about the supervisor.
int relay_until_end(pid_t supervisor, const Signals& signals, TerminalInput& terminal) {
  for (EventLoop loop;;) {
    loop.wake_on(signals.descriptor());
    terminal.watch(loop);
    loop.wait();

    while (const auto event = signals.next()) {
      const int signal = static_cast<int>(event->ssi_signo);
      if (signal != SIGCHLD) ::kill(supervisor, signal);
      if (signal == SIGTSTP) ::raise(SIGSTOP);
    }
    if (int wait_status = 0; ::waitpid(supervisor, &wait_status, WNOHANG) == supervisor) return wait_status;
    terminal.pump();
  }
}

}  // namespace

int run_behind_front(const Options& options) {
  const Signals signals;
  const Inheritance inheritance{signals.original_mask(), raise_descriptor_limit()};
  const bool is_daemon = options.action == Options::Action::daemon;
  TerminalInput terminal;
  Descriptor input = options.action == Options::Action::run && options.input_rank != Options::no_rank
                         ? terminal.connect()
                         : Descriptor();

  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t front = ::getpid();
  const pid_t supervisor = ::fork();
  if (supervisor < 0) cannot("start another process");
  if (supervisor == 0) {
    become_supervisor(front);
    terminal.disconnect();
    return is_daemon ? serve_as_daemon(signals, inheritance)
                     : supervise(options, signals, inheritance, std::move(input));
  }

  input.close();
  const int wait_status = relay_until_end(supervisor, signals, terminal);
  kill_descendants();
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  write_to_stderr(
      fmt::format("mpiexec: the job's supervisor (pid {}) was killed by {}, and the ranks with it.\n",
                  supervisor, signal_name(WTERMSIG(wait_status))));
  return status::after_signal(WTERMSIG(wait_status));
}

}  // namespace tessera::launcher

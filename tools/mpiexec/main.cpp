// mpiexec is two processes on each host, so that whichever is killed, the other can end the ranks there.
//
// The front is the one that the user, or ssh, started. It stays in the terminal's foreground, relays signals
// and typed input, and returns the status. Its child, the supervisor or the daemon, is the ranks' parent and
// does everything else.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <tessera/linux.hpp>

#include "bindings/linkage/versions.hpp"
#include "core/base/escaped_command.hpp"
#include "core/os/installation.hpp"
#include "core/os/messages.hpp"
#include "tools/mpiexec/cli/settings.hpp"
#include "tools/mpiexec/node/daemon.hpp"
#include "tools/mpiexec/process/descendants.hpp"
#include "tools/mpiexec/stdio/input.hpp"
#include "tools/mpiexec/supervisor/dry_run.hpp"
#include "tools/mpiexec/supervisor/supervisor.hpp"

namespace {

using namespace tessera;
using namespace tessera::launcher;

// Otherwise the first file that we open would take the place of a closed one.
void fill_standard_descriptors() {
  for (int descriptor = 0; descriptor <= 2; ++descriptor)
    if (::fcntl(descriptor, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) < 0) cannot("open /dev/null");
}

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
int relay_until_end(pid_t supervisor, const Signals& signals, TerminalInput& terminal,
                    const DebuggerLink& debugger) {
  for (EventLoop loop;;) {
    loop.wake_on(signals.descriptor());
    loop.wake_on(debugger.descriptor());
    terminal.watch(loop);
    loop.wait();

    if (loop.is_ready(debugger.descriptor())) debugger.take_table();
    while (const auto event = signals.next()) {
      const int signal = static_cast<int>(event->ssi_signo);
      if (signal != SIGCHLD) ::kill(supervisor, signal);
      if (signal == SIGTSTP) ::raise(SIGSTOP);
    }
    if (int wait_status = 0; ::waitpid(supervisor, &wait_status, WNOHANG) == supervisor) return wait_status;
    terminal.pump();
  }
}

// Runs the job, or a daemon. Returns the status, in both processes.
int run_behind_front(const Options& options, const std::optional<ListenOrder>& listen_order = {}) {
  const Signals signals;
  const Inheritance inheritance{signals.original_mask(), raise_descriptor_limit()};
  const bool is_daemon = options.action == Options::Action::daemon;
  TerminalInput terminal;
  Descriptor input = options.action == Options::Action::run && options.input_rank != Options::no_rank
                         ? terminal.connect()
                         : Descriptor();

  DebuggerLink debugger;
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t front = ::getpid();
  const pid_t supervisor = ::fork();
  if (supervisor < 0) cannot("start another process");
  if (supervisor == 0) {
    become_supervisor(front);
    terminal.disconnect();
    debugger.close_front_end();
    return is_daemon ? serve_as_daemon(listen_order, signals, inheritance)
                     : supervise(options, signals, inheritance, std::move(input), debugger);
  }

  input.close();
  const int wait_status = relay_until_end(supervisor, signals, terminal, debugger);
  kill_descendants();
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  write_to_stderr(
      fmt::format("mpiexec: the job's supervisor (pid {}) was killed by {}, and the ranks with it.\n",
                  supervisor, signal_name(WTERMSIG(wait_status))));
  return status::after_signal(WTERMSIG(wait_status));
}

// Scripts choose a launcher's options by the words "Open MPI" or "HYDRA", and read the version beside them.
std::string version_text(std::string_view name) {
  const std::string other = name == "mpiexec.hydra"
                                ? fmt::format("HYDRA (MPICH) Version: {}", compat::mpich_version)
                                : fmt::format("mpirun (Open MPI) {}", compat::open_mpi_version);
  return fmt::format("mpiexec (Tessera) {}\nIt takes the place of:\n{}\n", tessera_version(), other);
}

int run(const std::filesystem::path& program, const Words& arguments) {
  if (!arguments.empty() && arguments.front() == exec_flag) execute_escaped(std::span(arguments).subspan(1));
  fill_standard_descriptors();
  if (!arguments.empty() && arguments.front() == listen_flag) {
    Options daemon;
    daemon.action = Options::Action::daemon;
    return run_behind_front(daemon, read_listen_order(std::span(arguments).subspan(1)));
  }
  Options options = parse_command_line(arguments, program.filename().string());
  if (options.action == Options::Action::help) return print(help_text());
  if (options.action == Options::Action::version) return print(version_text(program.filename().string()));
  // Drop the descriptors inherited from the singleton, so that its files and pipes close when it closes them.
  if (options.action == Options::Action::server) ::syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
  // Read the parameter files now: once signals are blocked for the event loop, Ctrl-C could not end a slow
  // read.
  if (options.action != Options::Action::daemon) read_sources(options.parameters);
  if (!options.programs.empty()) apply_settings(options);
  return options.action == Options::Action::dry_run ? print(dry_run(options)) : run_behind_front(options);
}

}  // namespace

int main(int argc, char** argv) try {
  return run(argv[0], Words(argv + 1, argv + argc));
} catch (const std::exception& error) {
  write_to_stderr(fmt::format("mpiexec: {}\n", error.what()));
  return status_of(error);
}

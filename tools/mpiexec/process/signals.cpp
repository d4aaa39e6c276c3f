#include "tools/mpiexec/process/signals.hpp"

#include "core/os/signal_names.hpp"
#include "tools/mpiexec/base/text.hpp"

namespace tessera::launcher {

Signals::Signals() {
  sigset_t taken;
  ::sigemptyset(&taken);
  for (const int signal :
       {SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGTSTP, SIGCONT, orphaned()})
    ::sigaddset(&taken, signal);
  struct sigaction hangup {};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) ::sigaddset(&taken, SIGHUP);  // Else we run under nohup.

  // These four are blocked and never read, so the calls that cause them fail or go on.
  sigset_t blocked = taken;
  for (const int signal : {SIGPIPE, SIGXFSZ, SIGTTIN, SIGTTOU}) ::sigaddset(&blocked, signal);
  ::sigprocmask(SIG_BLOCK, &blocked, &original_mask_);

  // A shell starts background jobs with SIGINT ignored, and ranks must not inherit that if they are to get
  // it. With SIGCHLD ignored, their statuses would be lost.
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) ::signal(signal, SIG_DFL);

  descriptor_ = Descriptor(::signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor_) cannot("listen for signals");
}

std::optional<signalfd_siginfo> Signals::next() const {
  signalfd_siginfo event{};
  return ::read(descriptor(), &event, sizeof event) == sizeof event ? std::optional(event) : std::nullopt;
}

std::string signal_name(int signal) {
  const char* name = standard_signal_name(signal);
  return name ? name : fmt::format("signal {}", signal);
}

}  // namespace tessera::launcher

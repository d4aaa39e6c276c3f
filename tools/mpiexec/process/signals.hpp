// The signals that mpiexec takes, as events on a descriptor.
#pragma once

#include <signal.h>
#include <sys/signalfd.h>

#include <optional>
#include <string>

#include "core/os/descriptor.hpp"

namespace tessera::launcher {

// After a fork, each process reads its own signals from the same object.
class Signals {
 public:
  Signals();

  // Tells the supervisor or daemon that the front process has died.
  static int orphaned() { return SIGRTMIN; }
  static bool asks_to_end(int signal) { return signal == SIGINT || signal == SIGTERM || signal == SIGHUP; }

  int descriptor() const { return descriptor_.get(); }
  const sigset_t& original_mask() const { return original_mask_; }
  std::optional<signalfd_siginfo> next() const;

 private:
  sigset_t original_mask_{};
  Descriptor descriptor_;
};

std::string signal_name(int signal);  // "SIGSEGV"

}  // namespace tessera::launcher

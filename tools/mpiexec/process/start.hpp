// Starts one process: a rank, or the command that leads to a daemon.
#pragma once

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "tools/mpiexec/process/executable.hpp"

namespace tessera::launcher {

// State that mpiexec changes for itself. Its children get the original.
struct Inheritance {
  sigset_t signal_mask{};
  rlimit descriptor_limit{};
};

struct ProcessSetup {
  const Executable& executable;
  const Words& more_environment;
  const Cpus& mask;
  const Inheritance& inheritance;
  int input;
  int output;
  int errors;
  int job_memory = -1;
  // Such a command gets no terminal, so that ssh fails instead of waiting for a password. If its parent dies
  // it gets SIGTERM and not SIGKILL, so that srun can cancel its step.
  bool leads_to_daemon = false;
};

// The process leads a process group of its own, so that a signal reaches a wrapper's children too, and is
// killed if its parent dies. Returns once the program runs; throws a Refusal if it cannot.
pid_t start_process(const ProcessSetup& setup);

}  // namespace tessera::launcher

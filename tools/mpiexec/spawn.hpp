// Starts one process: a rank, or the command that leads to a daemon.
#pragma once

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "tools/mpiexec/plan.hpp"

namespace tessera::launcher {

// What mpiexec changes for itself, and gives its ranks as it found it.
struct Inheritance {
  sigset_t signal_mask{};
  rlimit descriptor_limit{};
};

struct Birth {
  const Executable& executable;
  const Words& more_environment;
  const Cpus& mask;
  const Inheritance& inheritance;
  int input;
  int output;
  int errors;
  int job_memory = -1;
  // It then has no terminal, so that ssh fails, and says why, where it would wait for a password. And it is
  // only asked to end if its parent dies, so that srun can cancel its step.
  bool leads_to_daemon = false;
};

// The process leads a process group of its own, so that a signal reaches a wrapper's children too, and is
// killed if its parent dies. Returns once the program runs; throws a Refusal if it cannot.
pid_t spawn(const Birth& birth);

}  // namespace tessera::launcher

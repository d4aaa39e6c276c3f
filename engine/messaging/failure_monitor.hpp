// Gathers the news of processes that are gone, from the launcher, the transports and the kernel. Without
// fault tolerance, a death that matters ends the job.
#pragma once

#include "engine/messaging/worker.hpp"

namespace tessera {

// With fault tolerance: has progress mark the processes that die, from now on.
void start_failure_monitor(Worker& worker);

// While one of these lives, the news of a death is held back for a moment. A process that dies right after a
// collective has done its part, so the slower ranks can still finish that collective.
class InCollective {
 public:
  explicit InCollective(Worker& worker) : count_{worker.failures.blocking_collectives} { ++count_; }
  ~InCollective() { --count_; }
  InCollective(const InCollective&) = delete;
  InCollective& operator=(const InCollective&) = delete;

 private:
  int& count_;
};

// As `lost` in btl.h.
void on_peer_lost(const tessera_btl_host* host, Process peer, const char* reason) noexcept;

// For long waits: finds the losses that nobody reports, as of the launcher or a process of a remote job.
void check_for_silent_losses(Worker& worker);

// Whether a process of a remote job, which no launcher's search for deadlocks sees, might end a wait.
bool remote_jobs_may_help(Worker& worker);

[[noreturn]] void die_of_exclusion();

}  // namespace tessera

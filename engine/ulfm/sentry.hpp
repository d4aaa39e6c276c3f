// Gathers the news of processes that are gone. Without fault tolerance, a death that matters ends the job.
#pragma once

#include "engine/objects/group/group.hpp"

namespace tessera::fault {

// Has progress look for deaths and revocations: for ever with fault tolerance, and else until it has seen to
// the news.
void post_sentry();

// While one of these lives, the news of a death is held back for a moment. A process that dies right after a
// collective has done its part, and the slower ones can still finish.
class InCollective {
 public:
  InCollective() { ++count; }
  ~InCollective() { --count; }
  InCollective(const InCollective&) = delete;
  InCollective& operator=(const InCollective&) = delete;

  static inline constinit int count = 0;
};

// As `lost` in btl.h.
void on_peer_lost(Process peer, const char* reason) noexcept;

// For long waits: looks for what tells nobody of its end, as a dead launcher or a process of another job.
void look_for_losses();

// Whether a process of another job, which no launcher's search for deadlocks sees, might end a wait.
bool remote_jobs_may_help();

}  // namespace tessera::fault

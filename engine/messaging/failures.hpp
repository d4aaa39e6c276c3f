// Deaths of processes, and what they and revocations do to operations.
//
// A communicator `has_failure` once it has been revoked or a member has died. Only then do operations ask
// whether they may go on, so that those on other communicators pay for one flag.
#pragma once

#include <tessera/extensions.h>

#include <set>
#include <span>
#include <unordered_set>
#include <vector>

#include "engine/messaging/request.hpp"

namespace tessera {

// What a worker knows of the processes that have died. A process counts as dead only if it is.
class Failures {
 public:
  Failures(Worker& worker, bool tolerated) : worker_{worker}, tolerated_{tolerated} {}

  // Whether the job goes on after a death.
  bool are_tolerated() const { return tolerated_; }

  bool any_deaths() const { return any_deaths_; }
  bool is_dead(Process process) const { return any_deaths_ && dead_.contains(process); }
  std::span<const Process> dead_processes() const { return in_order_; }  // In the order of their discovery.
  std::set<Rank> dead_ranks_of(const Group& group) const;

  // Records a death, and fails all that waits for that process. Never from within a btl's progress.
  void mark_failed(Process process);

  // For a process that another one counts as dead. It may be alive, behind a broken connection, so it is told
  // to die. This worker then learns of its death like any other, and meanwhile ignores what it says.
  void exclude(Process process);
  bool is_excluded(Process process) const { return is_dead(process) || excluded_.contains(process); }

  // After a death or a revocation: marks the communicators, and ends the transfers that cannot finish.
  void apply();

  // Sets `has_failure` and `is_revoked` if they are due.
  void mark(Communicator& communicator) const {
    if (any_applied_) [[unlikely]]
      mark_slowly(communicator);
  }

  std::vector<Process> reported;  // Deaths that transports have told of, for the FailureMonitor to mark.
  int blocking_collectives = 0;   // Under way now.

 private:
  void mark_slowly(Communicator& communicator) const;

  Worker& worker_;
  bool tolerated_;
  bool any_deaths_ = false;
  bool any_applied_ = false;
  std::vector<Process> in_order_;
  std::unordered_set<Process> dead_;
  std::unordered_set<Process> excluded_;  // And not yet known to be dead.
};

// The error class for a transfer with that peer on a communicator that has a failure, or MPI_SUCCESS.
// Wildcards are left to `interrupts_wildcards`.
int transfer_error(const Communicator& communicator, Rank peer, Traffic traffic);

// Throws unless a collective may start.
void throw_if_failed(const Communicator& communicator);

// Whether a collective's data is still being sent or received. Its buffers must last until that ends.
bool has_data_in_flight(const Communicator& communicator);

// The communicator's members that are known to be dead, in the order of their discovery.
std::vector<Process> dead_members(const Communicator& communicator);

// Whether a receive from any source might wait for a process whose death the user has not acknowledged.
bool interrupts_wildcards(const Communicator& communicator);

inline bool is_interrupted(const Request& request) {
  return request.stage == Request::Stage::posted && request.communicator->has_failure &&
         request.envelope.source == MPI_ANY_SOURCE && interrupts_wildcards(*request.communicator);
}

// For a receive that the user has no handle to, and so cannot wait for again. Returns whether it has failed.
void fail_interrupted(const Request& receive);
inline bool fail_if_interrupted(const Request& request) {
  if (!is_interrupted(request)) [[likely]]
    return false;
  fail_interrupted(request);
  return true;
}

}  // namespace tessera

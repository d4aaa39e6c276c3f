// A target's lock, and the guards of its accumulations, as an origin on another host takes them by itself.
//
// A card's atomic operations are not atomic with the CPU's. So each side changes only its own words of the
// Control, and then reads those of the other side: of two that come at once, at least one sees the other.
#pragma once

#include <functional>

#include "engine/rma/memory/shared_targets.hpp"
#include "engine/rma/rdma_link.hpp"

namespace tessera::rma {

class RdmaLocks {
 public:
  // The link must have atomic operations, and reach the Control.
  explicit RdmaLocks(RdmaLink& link) : link_{link}, control_{*link.control()} {}

  // For MPI_Win_lock. It is as fair as a LockAttempt, and its wait is an ordinary one.
  void lock(LockMode mode, const std::function<std::string()>& describe);
  void unlock(LockMode mode);  // Only starts the release; the link's `finish_releases` must follow.

  // A shared guard admits other origins' atomic operations, and an exclusive one nothing. Both keep out the
  // CPUs of the target's host.
  class Guard {
   public:
    Guard(RdmaLocks& locks, LockMode mode);
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard();

   private:
    RdmaLocks& locks_;
    LockMode mode_;
  };

 private:
  class Attempt;

  std::uint64_t add(std::size_t field, std::uint64_t operand);
  const Control& read_control();  // The result lasts until the next call.
  bool is_period_of_local_writers(const Control& control);

  RdmaLink& link_;
  RdmaLink::Region& control_;
  Control seen_{};
  bool guard_is_contended_ = false;

  // The target's clock means nothing here, so its value only tells one wait of its host's writers from the
  // next.
  std::chrono::steady_clock::time_point writers_wait_since_there_;
  std::chrono::steady_clock::time_point writers_wait_since_;
};

}  // namespace tessera::rma

// The ranks of a window that reach each other's memory by loads and stores, and the words in shared memory by
// which they synchronise. A rank serves remote origins through the same words.
#pragma once

#include <tessera/job.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <span>
#include <vector>

#include "engine/messaging/stall.hpp"
#include "engine/objects/communicator/communicator.hpp"

namespace tessera::rma {

// A shared target's index in `SharedTargets::controls`.
using Place = int;

// One for each shared target. All zeros at first.
struct Control {
  alignas(64) std::atomic<std::uint32_t> lock_holders;
  std::atomic<std::uint32_t> lock_waiters;
  std::atomic<std::uint32_t> waiting_writers;  // Those of the waiters that want the lock exclusively.
  std::atomic<std::chrono::steady_clock::time_point> writers_wait_since;  // Or since a writer last got it.
  alignas(64) std::atomic<bool> in_bulk_update;  // A process has exclusive use of this target's memory.
  alignas(64) std::atomic<Place> working_at;     // 1 + the target on which this rank uses a CPU atomic, or 0.
};

struct SharedTargets {
  std::span<Control> controls;
  std::vector<tessera_doorbell*> doorbells;  // Of the other shared targets.
  Place own = 0;
  const Communicator* communicator = nullptr;
};

enum class LockMode : std::uint8_t { shared, exclusive };

// One request for the lock of MPI_Win_lock.
//
// A strict queue could deadlock two calls of MPI_Win_lock_all that meet exclusive requests in different
// orders, and without a queue a rank that polls under the lock would starve the rest. So a new request backs
// off while others wait, but only for a moment.
//
// Readers whose epochs overlap would still starve a writer. So while a writer waits, new readers are kept out
// half of the time, in periods that double in length. In the end a period outlasts any reader's epoch. A
// reader that holds the lock while it waits for other readers is only slowed.
class LockAttempt {
 public:
  LockAttempt(const SharedTargets& shared_targets, Place place, LockMode mode)
      : control_{shared_targets.controls[place]}, communicator_{*shared_targets.communicator}, mode_{mode} {}
  LockAttempt(const LockAttempt&) = delete;
  LockAttempt& operator=(const LockAttempt&) = delete;
  ~LockAttempt();

  // Returns whether the lock is acquired. The holder is not recorded, so once a rank of the window has died,
  // this throws instead of waiting.
  bool advance();

 private:
  bool take();
  bool backs_off();
  void begin_waiting();

  Control& control_;
  const Communicator& communicator_;
  LockMode mode_;
  bool waiting_ = false;
  std::chrono::steady_clock::time_point back_off_until_;
  std::optional<TimedWait> backing_off_;
};

void release_lock(const SharedTargets& shared_targets, Place place, LockMode mode);

// Accumulations are atomic in two ways that exclude each other. Single values use CPU atomics, concurrently
// with other ranks (AtomicAccess). Arrays, and values that the CPU cannot handle, get exclusive use of the
// target (BulkAccess). No process waits while it holds either guard, so if a guard stays taken after a death,
// the waiter throws.
class AtomicAccess {
 public:
  AtomicAccess(const SharedTargets& shared_targets, Place place)
      : working_at_{shared_targets.controls[shared_targets.own].working_at} {
    const Control& target = shared_targets.controls[place];
    // Sequentially consistent, as in BulkAccess: at least one of the two sees the other's flag.
    working_at_.store(place + 1);
    if (target.in_bulk_update.load()) [[unlikely]]
      wait_for_bulk_update(shared_targets, place);
  }
  AtomicAccess(const AtomicAccess&) = delete;
  AtomicAccess& operator=(const AtomicAccess&) = delete;
  ~AtomicAccess() { working_at_.store(0, std::memory_order_release); }  // Pairs with the scan in BulkAccess.

 private:
  void wait_for_bulk_update(const SharedTargets& shared_targets, Place place);

  std::atomic<Place>& working_at_;
};

class BulkAccess {
 public:
  BulkAccess(const SharedTargets& shared_targets, Place place);
  BulkAccess(const BulkAccess&) = delete;
  BulkAccess& operator=(const BulkAccess&) = delete;
  ~BulkAccess() { in_bulk_update_.store(false, std::memory_order_release); }  // Pairs with both constructors.

 private:
  std::atomic<bool>& in_bulk_update_;
};

}  // namespace tessera::rma

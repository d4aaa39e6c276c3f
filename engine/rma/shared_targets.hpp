// The ranks of a window that share memory, and the words there by which they synchronise. A rank serves
// remote origins through the same words.
#pragma once

#include <tessera/job.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <span>
#include <vector>

#include "engine/messaging/stall.hpp"
#include "engine/objects/communicator/communicator.hpp"
#include "engine/rma/attached_memory.hpp"

namespace tessera::rma {

// Such a rank's index in `SharedTargets::controls`.
using Place = int;

// One for each of those ranks. All zeros at first.
struct Control {
  // Several, so that origins seldom take the line from each other.
  static constexpr unsigned counts_of_users = 8;
  struct alignas(64) AtomicUsers {
    std::atomic<std::uint32_t> count;
  };

  alignas(64) std::atomic<std::uint32_t> lock_holders;
  std::atomic<std::uint32_t> lock_waiters;
  std::atomic<std::uint32_t> waiting_writers;  // Those of the waiters that want the lock exclusively.
  std::atomic<std::chrono::steady_clock::time_point> writers_wait_since;  // Or since a writer last got it.
  std::atomic<std::uint64_t> to_wake;            // A waiter sets the bit of its place, modulo 64.
  alignas(64) std::atomic<bool> in_bulk_update;  // A process has exclusive use of this target's memory.
  AtomicUsers atomic_users[counts_of_users];
  alignas(64) std::atomic<std::uint32_t> calls_in_vain;  // How often it found an outbox taken back.
  JournalHead journal;
};

struct SharedTargets {
  std::vector<Control*> controls;
  std::vector<tessera_doorbell*> doorbells;  // A rank's own is null.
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
      : control_{*shared_targets.controls[place]},
        communicator_{*shared_targets.communicator},
        own_bit_{std::uint64_t{1} << shared_targets.own % 64},
        mode_{mode} {}
  LockAttempt(const LockAttempt&) = delete;
  LockAttempt& operator=(const LockAttempt&) = delete;
  ~LockAttempt();

  // Returns whether the lock is acquired. The holder is not recorded, so once a rank of the window has died,
  // this throws instead of waiting.
  bool advance();

 private:
  bool take();
  bool take_or_ask_to_be_woken();
  bool backs_off();
  void begin_waiting();

  Control& control_;
  const Communicator& communicator_;
  std::uint64_t own_bit_;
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
      : users_{shared_targets.controls[place]
                   ->atomic_users[shared_targets.own % Control::counts_of_users]
                   .count},
        counts_alone_{shared_targets.controls.size() <= Control::counts_of_users} {
    // Sequentially consistent, as in BulkAccess: at least one of the two sees the other.
    if (counts_alone_) {
      users_.store(1);
    } else {
      ++users_;
    }
    if (shared_targets.controls[place]->in_bulk_update.load()) [[unlikely]]
      wait_for_bulk_update(shared_targets, place);
  }
  AtomicAccess(const AtomicAccess&) = delete;
  AtomicAccess& operator=(const AtomicAccess&) = delete;

  // Pairs with the loads in BulkAccess.
  ~AtomicAccess() {
    if (counts_alone_) {
      users_.store(0, std::memory_order_release);
    } else {
      users_.fetch_sub(1, std::memory_order_release);
    }
  }

 private:
  void wait_for_bulk_update(const SharedTargets& shared_targets, Place place);

  std::atomic<std::uint32_t>& users_;
  bool counts_alone_;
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

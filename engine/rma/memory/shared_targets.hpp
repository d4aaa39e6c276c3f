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
#include "engine/rma/memory/attached_memory.hpp"

namespace tessera::rma {

// The index of such a rank in `SharedTargets::controls`.
using Place = int;

enum class LockMode : std::uint8_t { shared, exclusive };

// Origins on other hosts count themselves in words of their own; see rdma_locks.hpp.
inline constexpr std::uint64_t one_sharer = 1;
inline constexpr std::uint64_t one_writer = std::uint64_t{1} << 32;
constexpr std::uint64_t unit_of(LockMode mode) { return mode == LockMode::shared ? one_sharer : one_writer; }
constexpr bool conflicts(LockMode mode, std::uint64_t rdma_holders) {
  return rdma_holders >= (mode == LockMode::shared ? one_writer : one_sharer);
}

inline constexpr std::uint32_t held_exclusively = 1U << 31;

// One for each rank that has a Place. All zeros at first.
struct Control {
  // Several, so that origins seldom take the line from each other.
  static constexpr unsigned counts_of_users = 8;
  struct alignas(64) AtomicUsers {
    std::atomic<std::uint32_t> count;
  };

  alignas(64) std::atomic<std::uint32_t> lock_holders;  // How many share it, or `held_exclusively`.
  std::atomic<std::uint32_t> lock_waiters;
  std::atomic<std::uint32_t> waiting_writers;  // Those of the waiters that want the lock exclusively.
  std::atomic<std::chrono::steady_clock::time_point> writers_wait_since;  // Or since a writer last got it.
  std::atomic<std::uint64_t> to_wake;  // A waiter sets the bit of its place, modulo 64.
  std::atomic<std::uint64_t> rdma_holders;
  // Each counts as a sharer, and as a writer while it keeps readers out.
  std::atomic<std::uint64_t> rdma_waiters;

  alignas(64) std::atomic<bool> in_bulk_update;  // A process has exclusive use of this target's memory.
  std::atomic<std::uint64_t> rdma_users;
  std::atomic<std::uint32_t> rdma_guard_waiters;  // This host's processes that wait for `rdma_users`.
  AtomicUsers atomic_users[counts_of_users];
  alignas(64) std::atomic<std::uint32_t> calls_in_vain;  // Outbox messages whose batch had been taken back.
  std::atomic<bool> has_device_memory;  // Only the rank itself can then reach its part, through the driver.
  JournalHead journal;
};

struct SharedTargets {
  std::vector<Control*> controls;
  std::vector<tessera_doorbell*> doorbells;  // A rank's own is null.
  Place own = 0;
  const Communicator* communicator = nullptr;
};

inline bool has_waiters(const Control& control) {
  return control.lock_waiters != 0 || control.rdma_waiters != 0;
}

inline constexpr auto back_off_time = std::chrono::milliseconds{1};

// True in the second half of the time between each power of two of `back_off_time` and the next.
bool is_writers_period(std::chrono::steady_clock::duration waited);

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
      : shared_targets_{shared_targets},
        place_{place},
        control_{*shared_targets.controls[place]},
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
  bool take_among_cpus();
  bool is_held_by_rdma();
  bool take_or_ask_to_be_woken();
  bool backs_off();
  void begin_waiting();

  const SharedTargets& shared_targets_;
  Place place_;
  Control& control_;
  std::uint64_t own_bit_;
  LockMode mode_;
  bool waiting_ = false;
  std::chrono::steady_clock::time_point back_off_until_;
  std::optional<TimedWait> backing_off_;
  std::optional<TimedWait> polling_;  // An origin on another host rings no doorbell.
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
    if (is_taken(*shared_targets.controls[place])) [[unlikely]]
      wait_for_turn(shared_targets, place);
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
  static bool is_taken(const Control& target) { return target.in_bulk_update || target.rdma_users != 0; }
  void wait_for_turn(const SharedTargets& shared_targets, Place place);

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

// Locks and flushes.
#include <tessera/extensions.h>

#include "engine/messaging/progress.hpp"
#include "engine/rma/rdma_locks.hpp"
#include "engine/rma/synchronisation.hpp"

namespace tessera::rma {
namespace {

using Access = Target::Access;
using Kind = Command::Kind;
using LockAll = Epochs::LockAll;

// A program may poll a shared target's memory in a loop that waits for nothing, while other ranks need its
// progress or its CPU.
constexpr unsigned flushes_per_poll = 16;

void poll_and_yield() {
  if (!progress()) yield_if_oversubscribed();
  library_lock::give_way();
}

// On other CPUs a later access may overtake a load, or the store of an atomic update.
#ifdef __x86_64__
constexpr bool atomics_are_fences = true;
#else
constexpr bool atomics_are_fences = false;
#endif

void order_accesses(Window& window) {
  const Window::Accesses accesses = std::exchange(window.unflushed, Window::Accesses::none);
  if (!atomics_are_fences || accesses != Window::Accesses::only_atomic_or_loads)
    std::atomic_thread_fence(std::memory_order_seq_cst);  // Completes the stores to shared targets.
  if (++window.flushes % flushes_per_poll == 0) poll_and_yield();
}

void ask_for_lock(Window& window, Rank rank, LockMode mode) {
  RemoteTarget& remote = window.remote_target(rank);
  remote.add({.kind = mode == LockMode::shared ? Kind::lock_shared : Kind::lock_exclusive});
  remote.lock_before_access();
}

// Whether the target's own process takes and releases its lock for this origin.
bool is_locked_by_commands(const Target& target) {
  return !target.has_control() && (!target.remote || target.remote->rdma_locks() == nullptr);
}

void try_rdma(Window& window, const Target& target) {
  if (!target.has_control() && window.is_open_to_rdma()) window.remote_target(target.rank).try_rdma();
}

void acquire(Window& window, const Target& target, LockMode mode) {
  const Rank rank = target.rank;
  if (is_locked_by_commands(target)) {
    ask_for_lock(window, rank, mode);
    return target.remote->await(target.remote->mark(Completion::remote));
  }
  const auto describe = [&] {
    return fmt::format("for the lock of rank {} on {}", rank, window.communicator().describe());
  };
  if (!target.has_control()) return target.remote->rdma_locks()->lock(mode, describe);
  LockAttempt attempt{window.shared_targets, target.place, mode};
  wait_until([&] { return attempt.advance(); }, describe);
}

void lock_shared_at_once(Window& window, Target& target) {
  acquire(window, target, LockMode::shared);
  target.access = Access::shared;
}

// For a target that is locked by commands, this only queues the unlock behind the operations, and the caller
// waits for the reply. For any other the operations must have ended.
void give_back(Window& window, const Target& target, LockMode mode) {
  if (target.has_control()) return release_lock(window.shared_targets, target.place, mode);
  if (!is_locked_by_commands(target)) return target.remote->rdma_locks()->unlock(mode);
  target.remote->finish_accesses();
  target.remote->add({.kind = mode == LockMode::shared ? Kind::unlock_shared : Kind::unlock_exclusive});
}

void release(Window& window, Target& target) {
  const Access access = std::exchange(target.access, Access::none);
  if (access == Access::shared || access == Access::exclusive)
    give_back(window, target, access == Access::shared ? LockMode::shared : LockMode::exclusive);
}

// Waits until a release by RDMA has ended, since the program may not call MPI again for long.
void release_at_once(Window& window, Target& target) {
  release(window, target);
  if (target.remote) target.remote->finish_releases();
}

// A dead shared target's memory is still mapped, but the program must learn that the target has died.
void refuse_if_dead(const Window& window, Rank rank) {
  if (window.communicator().worker().failures.is_dead(window.communicator().group().process(rank)))
    fail(MPIX_ERR_PROC_FAILED, "rank {} of {} has died", rank, window.communicator().describe());
}

[[gnu::always_inline]] inline void finish(Window& window, const Target& target, Completion completion) {
  if (RemoteTarget* remote = target.remote.get()) remote->await(remote->mark(completion));
  order_accesses(window);
  if (window.communicator().has_failure) [[unlikely]]
    refuse_if_dead(window, target.rank);
}

}  // namespace

void lock_on_first_use(Window& window, Rank rank) {
  Target& target = window.targets[rank];
  const bool unchecked = window.epochs.lock_all == LockAll::unchecked;
  // Another thread may take the lock during either wait.
  try_rdma(window, target);
  if (target.access != Access::none) return;
  if (!unchecked && is_locked_by_commands(target)) {
    ask_for_lock(window, rank, LockMode::shared);
  } else if (!unchecked) {
    acquire(window, target, LockMode::shared);
    if (target.access == Access::shared) give_back(window, target, LockMode::shared);
  }
  target.access = unchecked ? Access::unchecked : Access::shared;
}

void lock(Window& window, Rank rank, LockMode mode, int assertions) {
  if (rank == MPI_PROC_NULL) return;
  leave_fence_epoch(window);
  Target& target = window.targets[rank];
  if (window.epochs.lock_all != LockAll::off || target.access != Access::none)
    fail(MPI_ERR_RMA_SYNC, "this rank has locked rank {} already", rank);
  const bool unchecked = (assertions & MPI_MODE_NOCHECK) != 0;
  try_rdma(window, target);
  if (!unchecked) acquire(window, target, mode);
  target.access = unchecked                  ? Access::unchecked
                  : mode == LockMode::shared ? Access::shared
                                             : Access::exclusive;
  ++window.epochs.locks;
}

void unlock(Window& window, Rank rank) {
  if (rank == MPI_PROC_NULL) return;
  Target& target = window.targets[rank];
  if (window.epochs.locks == 0 || target.access == Access::none)
    fail(MPI_ERR_RMA_SYNC, "no MPI_Win_lock has locked rank {}", rank);
  --window.epochs.locks;
  if (is_locked_by_commands(target)) release(window, target);
  try {
    finish(window, target, Completion::remote);
  } catch (const Error&) {
    release_at_once(window, target);
    throw;
  }
  release_at_once(window, target);
  // Remote origins may be waiting for this rank's lock, and this rank may not call MPI again for long.
  if (rank == window.communicator().rank) progress();
}

void lock_all(Window& window, int assertions) {
  leave_fence_epoch(window);
  if (window.epochs.is_passive()) fail(MPI_ERR_RMA_SYNC, "this rank has locked win already");
  const bool unchecked = (assertions & MPI_MODE_NOCHECK) != 0;
  // The user reaches an allocated window, and a rank's own memory, with no call.
  if (!unchecked && (window.flavour() == Flavour::allocate || window.flavour() == Flavour::shared)) {
    for (const Rank rank : window.ranks_with_control) lock_shared_at_once(window, window.targets[rank]);
  } else if (!unchecked) {
    lock_shared_at_once(window, window.own());
  }
  window.epochs.lock_all = unchecked ? LockAll::unchecked : LockAll::shared;
}

void unlock_all(Window& window) {
  if (std::exchange(window.epochs.lock_all, LockAll::off) == LockAll::off)
    fail(MPI_ERR_RMA_SYNC, "no MPI_Win_lock_all has locked win");
  for (const Rank rank : window.remote_ranks())
    if (is_locked_by_commands(window.targets[rank])) release(window, window.targets[rank]);
  const std::exception_ptr failure = try_to_finish_all(window, Completion::remote);
  std::atomic_thread_fence(std::memory_order_seq_cst);  // Completes the stores to shared targets.
  for (const Rank rank : window.targets.ranks_in_use()) release(window, window.targets[rank]);
  for (const Rank rank : window.remote_ranks()) window.targets[rank].remote->finish_releases();
  if (failure) std::rethrow_exception(failure);
  poll_and_yield();
}

void flush(Window& window, Rank rank, Completion completion) {
  if (rank == MPI_PROC_NULL) return;
  const Target& target = window.targets[rank];
  if (window.epochs.lock_all == LockAll::off && target.access < Access::unchecked)
    fail(MPI_ERR_RMA_SYNC, "rank {} is not locked; flushing needs MPI_Win_lock or MPI_Win_lock_all", rank);
  finish(window, target, completion);
}

void flush_all(Window& window, Completion completion) {
  if (!window.epochs.is_passive())
    fail(MPI_ERR_RMA_SYNC, "win is not locked; flushing needs MPI_Win_lock or MPI_Win_lock_all");
  finish_all(window, completion);
  order_accesses(window);
}

void synchronise_copies() {
  poll_and_yield();
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace tessera::rma

#include "core/sync/lock.hpp"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <mutex>
#include <thread>

#include "core/sync/wait.hpp"

namespace tessera {
namespace {

constinit std::mutex mutex;
constinit std::atomic<int> contenders{0};
constinit std::atomic<unsigned> handoffs{0};
constinit std::atomic<bool> elision_allowed{false};
constinit thread_local bool holding = false;

bool is_eliding() {
  return library_lock::eliding_thread.load(std::memory_order_relaxed) == __builtin_thread_pointer();
}

void elide_or_acquire() {
  library_lock::begin_eliding();
  if (elision_allowed.load(std::memory_order_relaxed)) return;
  library_lock::end_eliding();
  library_lock::acquire();
}

void unlock() {
  holding = false;
  mutex.unlock();
}

// A holder releases the lock within microseconds, sooner than the kernel would wake a blocked thread.
void contend() {
  constexpr int tries_before_blocking = 100;
  for (int tries = 0; tries < tries_before_blocking; ++tries) {
    if (mutex.try_lock()) return;
    sched_yield();
  }
  mutex.lock();
}

}  // namespace

void library_lock::acquire() {
  if (!mutex.try_lock()) {
    ++contenders;
    contend();
    --contenders;
    ++handoffs;
  }
  holding = true;
}

void library_lock::release() {
  wake_own_threads();
  unlock();
}

bool library_lock::held() { return holding; }

void library_lock::give_way() {
  if (contenders.load(std::memory_order_relaxed) == 0 || !(holding || is_eliding())) return;
  const unsigned before = handoffs;
  const Unlocked unlocked{Unlocked::to_wait};
  while (handoffs == before && contenders > 0) sched_yield();
}

void library_lock::allow_elision() { elision_allowed = true; }

void library_lock::forbid_elision() {
  const bool was_allowed = elision_allowed.exchange(false);
  if (!holding) return;  // The caller is the eliding thread itself.
  // Afterwards a call either shows in `eliding_thread` or sees that it must lock. Where the barrier is
  // denied, a short sleep lets the other CPU's store arrive.
  if (was_allowed && syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0) != 0)
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  ++contenders;
  while (eliding_thread.load(std::memory_order_acquire) != nullptr) {  // Pairs with end_eliding.
    // The eliding call may need the lock, to count for a tool. Unlocked would overwrite its `current_call`.
    unlock();
    sched_yield();
    acquire();
  }
  --contenders;
}

Unlocked::Unlocked(Purpose purpose)
    : call_{current_call}, was_held_{holding}, was_elided_{!holding && is_eliding()} {
  if (was_held_ && purpose == to_work) wake_own_threads();
  if (was_held_) unlock();
  if (was_elided_) library_lock::end_eliding();
}

Unlocked::~Unlocked() {
  if (was_held_) library_lock::acquire();
  if (was_elided_) elide_or_acquire();
  current_call = call_;
}

}  // namespace tessera

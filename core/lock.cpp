#include "core/lock.hpp"

#include <sched.h>

#include <atomic>
#include <mutex>

#include "core/wait.hpp"

namespace tessera {
namespace {

constinit std::mutex mutex;
constinit std::atomic<int> contenders{0};
constinit std::atomic<unsigned> handovers{0};
constinit thread_local bool holding = false;

void unlock() {
  holding = false;
  mutex.unlock();
}

// Holders give way within microseconds, which is sooner than the kernel would wake a blocked thread.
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
    ++handovers;
  }
  holding = true;
}

void library_lock::release() {
  wake_own_threads();
  unlock();
}

bool library_lock::held() { return holding; }

void library_lock::give_way() {
  if (contenders.load(std::memory_order_relaxed) == 0 || !holding) return;
  const unsigned before = handovers;
  const Unlocked unlocked;
  while (handovers == before && contenders > 0) sched_yield();
}

Unlocked::Unlocked() : call_{current_call}, was_held_{holding} {
  if (was_held_) unlock();
}

Unlocked::~Unlocked() {
  if (was_held_) library_lock::acquire();
  current_call = call_;
}

}  // namespace tessera

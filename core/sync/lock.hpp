// The one lock of the library. It is taken only where threads may call at the same time.
//
// Otherwise a call elides the lock, and only records that it is inside the library. But any thread may open a
// session at any time. That thread forbids elision, and waits until the eliding call has returned or has
// taken the lock.
#pragma once

#include <atomic>

namespace tessera {

// The MPI function that the running thread is in, for messages. It belongs to the lock's holder.
inline constinit const char* current_call = "";

namespace library_lock {

void acquire();

// Also wakes sleeping threads, since the holder may have finished what they wait for.
void release();

// Whether the calling thread holds the lock.
bool held();

// Yields the lock once to a thread that waits for it. Does nothing unless the caller holds or elides it.
void give_way();

// The thread that is inside the library without the lock, if any.
inline constinit std::atomic<void*> eliding_thread{nullptr};

// The caller checks afterwards that elision is allowed. The barrier in `forbid_elision` replaces a fence
// between the two.
inline void begin_eliding() {
  eliding_thread.store(__builtin_thread_pointer(), std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

// Publishes the call's work to `forbid_elision`.
inline void end_eliding() { eliding_thread.store(nullptr, std::memory_order_release); }

// The caller must hold the lock.
void allow_elision();
// The caller must hold or elide the lock. When this returns, no other thread is inside the library.
void forbid_elision();

}  // namespace library_lock

// Releases the lock, or ends its elision, for the time of a user's callback or a sleep.
class Unlocked {
 public:
  // `to_work` may take long, so it first wakes the sleeping threads, whose waits the caller may have ended.
  enum Purpose { to_work, to_wait };

  explicit Unlocked(Purpose purpose = to_work);
  ~Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  const char* call_;
  bool was_held_;
  bool was_elided_ = false;
};

}  // namespace tessera

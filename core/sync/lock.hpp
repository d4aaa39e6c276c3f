// The locks of the library: one for each worker. All of them together guard everything else.
//
// Most calls hold all. Those that move messages are narrow: they hold only the locks of their communicators'
// workers, so they may change only what belongs to those, and read what is changed only with all locks.
#pragma once

#include <vector>

#include "core/sync/biased_locks.hpp"

namespace tessera {

// What the library keeps for each thread that calls it.
struct alignas(128) CallingThread : LockUser {
  struct Chore {
    void (*run)(void* object);
    void* object;
  };

  bool is_narrow() const { return held() != 0 && held() != all_locks; }
  // A thread that is in no call, as in a unit test, may use everything.
  LockSet usable() const { return held() != 0 ? held() : all_locks; }

  const char* call = nullptr;            // The MPI function that it is in, for messages.
  std::vector<Chore>* chores = nullptr;  // Postponed until the narrow call ends.
  unsigned polls = 0;
  unsigned idle_calls = 0;
};

namespace library_lock {

inline constinit BiasedLocks locks;

// A table by thread pointer is faster than thread_local in a shared library, and unlike static thread-local
// storage it cannot make dlopen fail. An entry outlasts its thread, as a LockUser must.
inline constexpr int thread_bits = 8;
inline constinit CallingThread threads[1U << thread_bits];
// Their thread pointers, or null. These lie apart, since a thread that looks for its entry reads others' too.
alignas(128) inline constinit std::atomic<void*> owners[1U << thread_bits];

CallingThread& find_this_thread();

}  // namespace library_lock

// Entry 0 goes to the first thread that comes, which is mostly the only one.
[[gnu::always_inline]] inline CallingThread& this_thread() {
  if (library_lock::owners[0].load(std::memory_order_relaxed) == __builtin_thread_pointer()) [[likely]]
    return library_lock::threads[0];
  return library_lock::find_this_thread();
}

inline const char* current_call() { return this_thread().call; }

namespace library_lock {

void acquire_slowly(CallingThread& thread, LockSet set);
void release_slowly(CallingThread& thread);

[[gnu::always_inline]] inline void acquire(CallingThread& thread = this_thread(), LockSet set = all_locks) {
  if (!thread.try_enter(set)) [[unlikely]]
    acquire_slowly(thread, set);
}

// Also wakes sleeping threads, since the holder may have finished what they wait for. None sleeps while a
// lock is held by bias.
[[gnu::always_inline]] inline void release(CallingThread& thread = this_thread()) {
  if (thread.locked != 0 || thread.chores != nullptr) [[unlikely]]
    return release_slowly(thread);
  thread.leave();
}

inline bool held() { return this_thread().held() != 0; }

// Makes a narrow call hold these locks too, and returns those that it held before. It may give up all of them
// for a moment.
LockSet widen(LockSet more = all_locks);
// Goes back to what `widen` has returned.
void narrow(LockSet before);

void give_way_slowly();

// Lets a thread go first that waits for one of the caller's locks.
inline void give_way() {
  if (locks.has_several_in_use() || locks.is_contended(0)) [[unlikely]]
    give_way_slowly();
}

// For a new worker: call `prepare_to_add`, and then `add`. The caller holds all locks, which `prepare_to_add`
// may give up for a moment.
void prepare_to_add();
void add(int index);

// If the caller is in a narrow call: has `run` called at its end, with all locks, and returns true.
bool postpone(void (*run)(void* object), void* object) noexcept;

}  // namespace library_lock

// Holds further locks for a while.
class Widened {
 public:
  explicit Widened(LockSet more = all_locks) : before_{library_lock::widen(more)} {}
  ~Widened() { library_lock::narrow(before_); }
  Widened(const Widened&) = delete;
  Widened& operator=(const Widened&) = delete;

 private:
  LockSet before_;
};

// Releases the caller's locks for the time of a user's callback or a sleep.
class Unlocked {
 public:
  // `to_work` may take long, so it first wakes the sleeping threads, whose waits the caller may have ended.
  enum Purpose { to_work, to_wait };

  explicit Unlocked(Purpose purpose = to_work);
  ~Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  CallingThread* thread_ = nullptr;
  const char* call_ = nullptr;
  LockSet held_ = 0;
};

// A base for objects that a narrow call may drop the last reference to, but whose destruction needs all
// locks. Ref looks for this member.
struct DestroyedWithAllLocks {
  static constexpr auto postpone_destruction = library_lock::postpone;
};

}  // namespace tessera

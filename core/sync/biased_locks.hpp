// A set of locks that cost no atomic instruction while each is used by one thread.
//
// A lock is a mutex until one thread has taken it many times in a row. It is then biased to that thread,
// which only notes that it is inside. Any other thread takes the mutex, revokes the bias with a membarrier,
// and waits until the first has left. A thread holds all of its locks by bias, or all by their mutexes.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <mutex>

namespace tessera {

inline constexpr int lock_count = 16;

// Bit n stands for lock n.
using LockSet = std::uint32_t;
inline constexpr LockSet all_locks = (LockSet{1} << lock_count) - 1;
// Holds nothing, but is not the 0 of a thread that is outside.
inline constexpr LockSet no_lock = LockSet{1} << lock_count;

template <class Visit>
void for_each_lock(LockSet set, Visit visit) {
  for (set &= all_locks; set != 0; set &= set - 1) visit(std::countr_zero(set));
}

// One thread's side. It must stay in memory after the thread has exited, since a revoker may still read it.
struct LockUser {
  LockSet held() const { return inside.load(std::memory_order_relaxed) | locked; }
  bool has_bias(LockSet set) const { return (biased.load(std::memory_order_relaxed) & set) == set; }

  // If this fails, BiasedLocks::lock must follow. The revoker's membarrier replaces a fence between the store
  // and the load.
  bool try_enter(LockSet set) {
    inside.store(set, std::memory_order_release);  // As in `leave`, since it may drop some locks.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return has_bias(set);
  }

  // Publishes the thread's work to BiasedLocks::revoke.
  void leave() { inside.store(0, std::memory_order_release); }

  std::atomic<LockSet> biased{0};
  std::atomic<LockSet> inside{0};
  LockSet locked = 0;
};

class BiasedLocks {
 public:
  // The locks of the workers that exist; no other lock's mutex is taken. At first there is only lock 0, whose
  // bias also covers the locks that are not in use.
  LockSet in_use() const { return in_use_.load(std::memory_order_relaxed) | 1U; }
  bool has_several_in_use() const { return in_use_.load(std::memory_order_relaxed) > 1U; }
  // The user holds all locks by their mutexes, and then this one too.
  void begin_using(LockUser& user, int index);

  // Takes the mutexes. The user holds none yet.
  void lock(LockUser& user, LockSet set);
  // After `lock`: biases to the user those that no other thread has wanted lately.
  void earn_bias(LockUser& user);
  // Keeps only `kept` of the mutexes.
  void unlock(LockUser& user, LockSet kept = 0);

  // For a thread that exits, so that the next one needs no revocation.
  void surrender(LockUser& user);

  // Whether another thread waits for the lock.
  bool is_contended(int index) const { return locks_[index].contenders.load(std::memory_order_relaxed) > 0; }
  // A lock of the set that another thread waits for, or -1.
  int find_contended(LockSet set) const;
  // Counts the waits for the lock that have ended.
  unsigned handoffs(int index) const { return locks_[index].handoffs.load(std::memory_order_relaxed); }

 private:
  // Two lines each, since CPUs fetch lines in pairs.
  struct alignas(128) Lock {
    std::mutex mutex;
    std::atomic<int> contenders{0};
    std::atomic<unsigned> handoffs{0};
    LockUser* owner = nullptr;  // Of the bias.
    const LockUser* last_user = nullptr;
    unsigned streak = 0;
  };

  LockSet covered_by(int index) const { return index == 0 ? all_locks & (~in_use() | 1U) : 1U << index; }
  static void take_mutex(Lock& lock);
  void revoke(const LockUser& user, LockSet set);

  Lock locks_[lock_count];
  std::atomic<LockSet> in_use_{0};
  std::atomic<bool> lacks_barrier_{false};
};

}  // namespace tessera

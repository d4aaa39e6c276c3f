#include "core/sync/biased_locks.hpp"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

namespace tessera {
namespace {

// A revocation costs microseconds, so a bias is granted once that much has been spent on the mutex.
constexpr unsigned streak_for_bias = 256;

// Registering waits for the kernel's grace period, so it is left until some thread needs the barrier.
bool order_other_threads() {
  const auto request = [](int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; };
  return request(MEMBARRIER_CMD_PRIVATE_EXPEDITED) ||
         (request(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) && request(MEMBARRIER_CMD_PRIVATE_EXPEDITED));
}

}  // namespace

// A holder gives way within microseconds, sooner than the kernel would wake a blocked thread.
void BiasedLocks::take_mutex(Lock& lock) {
  constexpr int tries_before_blocking = 100;
  if (lock.mutex.try_lock()) return;
  ++lock.contenders;
  int tries = 0;
  for (; tries < tries_before_blocking && !lock.mutex.try_lock(); ++tries) sched_yield();
  if (tries == tries_before_blocking) lock.mutex.lock();
  --lock.contenders;
  ++lock.handoffs;
}

void BiasedLocks::lock(LockUser& user, LockSet set) {
  user.leave();
  // Lock 0 comes first, since no other comes into use while it is held.
  if ((set & 1U) != 0) take_mutex(locks_[0]);
  for_each_lock(set & in_use() & ~1U, [&](int index) { take_mutex(locks_[index]); });
  user.locked = set;
  if (!user.has_bias(set)) revoke(user, set & in_use());
}

void BiasedLocks::revoke(const LockUser& user, LockSet set) {
  LockSet revoked = 0;
  for_each_lock(set, [&](int index) {
    LockUser* owner = locks_[index].owner;
    if (owner == nullptr || owner == &user) return;
    owner->biased.fetch_and(~covered_by(index), std::memory_order_relaxed);
    revoked |= 1U << index;
  });
  if (revoked == 0) return;

  // Afterwards an owner either shows that it is inside, or sees that its bias is gone. Where the barrier is
  // denied, a short sleep lets the other CPU's store arrive.
  if (!order_other_threads()) {
    lacks_barrier_ = true;
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  for_each_lock(revoked, [&](int index) {
    Lock& lock = locks_[index];
    ++lock.contenders;
    // Pairs with LockUser::leave.
    while ((lock.owner->inside.load(std::memory_order_acquire) >> index & 1U) != 0) sched_yield();
    --lock.contenders;
    ++lock.handoffs;
    lock.owner = nullptr;
  });
}

void BiasedLocks::earn_bias(LockUser& user) {
  for_each_lock(user.locked & in_use(), [&](int index) {
    Lock& lock = locks_[index];
    const bool is_first = lock.last_user == nullptr;
    lock.streak = lock.last_user == &user ? lock.streak + 1 : 0;
    lock.last_user = &user;
    if (lock.owner != nullptr || (!is_first && lock.streak < streak_for_bias) || lacks_barrier_) return;
    lock.owner = &user;
    user.biased.fetch_or(covered_by(index), std::memory_order_relaxed);
  });
}

void BiasedLocks::unlock(LockUser& user, LockSet kept) {
  for_each_lock(user.locked & in_use() & ~kept, [&](int index) { locks_[index].mutex.unlock(); });
  user.locked = kept;
}

void BiasedLocks::begin_using(LockUser& user, int index) {
  Lock& lock = locks_[index];
  take_mutex(lock);
  if (locks_[0].owner == &user) lock.last_user = lock.owner = &user;
  in_use_ |= 1U << index;
}

void BiasedLocks::surrender(LockUser& user) {
  // Lock 0's bias may cover locks that are not in use, and those change only while its mutex is held.
  for_each_lock(user.biased.load(std::memory_order_relaxed) & in_use(), [&](int index) {
    Lock& lock = locks_[index];
    take_mutex(lock);
    if (lock.owner == &user) {
      user.biased.fetch_and(~covered_by(index), std::memory_order_relaxed);
      lock.last_user = lock.owner = nullptr;
    }
    lock.mutex.unlock();
  });
}

int BiasedLocks::find_contended(LockSet set) const {
  int found = -1;
  for_each_lock(set & in_use(), [&](int index) {
    if (is_contended(index)) found = index;
  });
  return found;
}

}  // namespace tessera

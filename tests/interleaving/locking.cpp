#include "locking.hpp"

#include <new>

#include "layout.hpp"
#include "waiting.hpp"

namespace tessera::interleaving::locking {
namespace {

struct State {
  BiasedLocks locks;
  LockUser users[2];
  int numbers[2];
};

State& state() { return *reinterpret_cast<State*>(layout::locks()); }

void acquire(LockUser& user, LockSet set) {
  if (user.try_enter(set)) return;
  state().locks.lock(user, set);
  state().locks.earn_bias(user);
}

void release(LockUser& user) {
  if (user.locked == 0) return user.leave();
  state().locks.unlock(user);
}

void work(LockSet set) {
  for_each_lock(set & 3U, [](int index) { ++state().numbers[index]; });
}

}  // namespace

void start() {
  drop_executions_that_yield();
  LockUser& first = (new (layout::locks()) State{})->users[0];
  acquire(first, all_locks);
  state().locks.begin_using(first, 1);
  release(first);
}

void call(int thread, LockSet set) {
  LockUser& user = state().users[thread];
  acquire(user, set);
  work(set);
  release(user);
}

void call_and_widen(int thread, LockSet set) {
  LockUser& user = state().users[thread];
  acquire(user, set);
  work(set);
  if (user.locked != 0) state().locks.unlock(user);
  call(thread, all_locks);
}

}  // namespace tessera::interleaving::locking

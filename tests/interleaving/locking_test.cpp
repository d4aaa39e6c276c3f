// The locks of the workers, in every execution of two threads. A lock that fails shows as a data race.
#include "locking.hpp"

#include "memory.hpp"
#include "programs.hpp"
#include "waiting.hpp"

namespace tessera::interleaving {
namespace {

using locking::call;

constexpr LockSet first = 1;
constexpr LockSet second = 2;

// The threads count as processes of their own, so that one of them can be weakened.
Program of_threads(const std::function<void()>& biased, const std::function<void()>& other) {
  return {.prelude = {{0, locking::start}, {1, drop_executions_that_yield}},
          .threads = {{0, biased}, {1, other}}};
}

Program revocation() {
  return of_threads([] { call(0, first); }, [] { call(1, first); });
}

TEST(BiasedLock, KeepsItsOwnerApartFromAThreadThatRevokesIt) { expect_sound(revocation()); }

TEST(BiasedLock, KeepsACallWithAllLocksApartFromANarrowOne) {
  expect_sound(of_threads([] { call(0, all_locks); }, [] { call(1, second); }));
  expect_sound(of_threads([] { call(0, second); }, [] { call(1, all_locks); }));
}

TEST(BiasedLock, LetsTwoNarrowCallsWidenWithoutADeadlock) {
  expect_sound(
      of_threads([] { locking::call_and_widen(0, first); }, [] { locking::call_and_widen(1, second); }));
}

TEST(Weakened, ARevocationNeedsTheBarrierReleaseAndAcquire) {
  EXPECT_EQ(fault_of(revocation(), Weakening::membarrier, 1), memory::data_race);
  EXPECT_EQ(fault_of(revocation(), Weakening::compiler_fence, 0), memory::data_race);
  EXPECT_EQ(fault_of(revocation(), Weakening::release, 0), memory::data_race);
  EXPECT_EQ(fault_of(revocation(), Weakening::acquire, 1), memory::data_race);
}

}  // namespace
}  // namespace tessera::interleaving

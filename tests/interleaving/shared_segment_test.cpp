// bcol/sm's segment, in every execution of a few rounds.
#include "shared_segment.hpp"

#include "memory.hpp"
#include "programs.hpp"

namespace tessera::interleaving {
namespace {

constexpr int root = 0;
constexpr int reader = 1;

constexpr std::int64_t in_slot = 8;
constexpr std::int64_t whole_buffer = std::int64_t{128} * 1024;
constexpr int slots = 64;

Program on_every_rank(int size, const std::function<void()>& body) {
  Program program = started({.size = size});
  for (int rank = 0; rank < size; ++rank) {
    program.prelude.push_back({rank, [=] { segment::join(rank, size); }});
    program.threads.push_back({rank, body});
  }
  return program;
}

Program exchange() {
  return on_every_rank(2, [] { segment::exchange_among_all(in_slot); });
}

// The root is so many rounds ahead that its next post needs the place of its first.
Program root_ahead(int rounds, std::int64_t bytes) {
  const auto broadcast = [=] { segment::broadcast(root, bytes); };
  Program program = on_every_rank(2, broadcast);
  program.prelude.insert(program.prelude.end(), rounds, {root, broadcast});
  return program;
}

TEST(SharedSegment, AnExchangeWakesAndReachesBothRanks) { expect_sound(exchange()); }

TEST(SharedSegment, ABroadcastWakesAndReachesEveryRank) {
  expect_sound(on_every_rank(3, [] { segment::broadcast(root, in_slot); }));
}

TEST(SharedSegment, ARootThatIsAheadWaitsForASlotAndIsWoken) { expect_sound(root_ahead(slots, in_slot)); }
TEST(SharedSegment, ARootThatIsAheadWaitsForTheBufferAndIsWoken) {
  expect_sound(root_ahead(1, whole_buffer));
}

TEST(Weakened, APostNeedsReleaseAndAcquire) {
  EXPECT_EQ(fault_of(exchange(), Weakening::release, root), memory::data_race);
  EXPECT_EQ(fault_of(exchange(), Weakening::acquire, reader), memory::data_race);
}

TEST(Weakened, TheEndOfARoundNeedsReleaseAcquireAndTheBarrier) {
  for (const Program& program : {root_ahead(slots, in_slot), root_ahead(1, whole_buffer)}) {
    EXPECT_EQ(fault_of(program, Weakening::release, reader), memory::data_race);
    EXPECT_EQ(fault_of(program, Weakening::acquire, root), memory::data_race);
    EXPECT_EQ(fault_of(program, Weakening::membarrier, root), sleeps_for_ever);
    EXPECT_EQ(fault_of(program, Weakening::compiler_fence, reader), sleeps_for_ever);
  }
}

}  // namespace
}  // namespace tessera::interleaving

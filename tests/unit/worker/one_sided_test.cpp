// The commands of one-sided operations, between workers of one process.
#include <gtest/gtest.h>

#include <numeric>

#include "engine/objects/datatype/constructors.hpp"
#include "engine/objects/op/operator.hpp"
#include "engine/rma/operations.hpp"
#include "engine/rma/server.hpp"
#include "engine/rma/synchronisation.hpp"
#include "tests/unit/worker/cluster.hpp"

namespace tessera::rma {
namespace {

using Numbers = std::vector<int>;

// Each of three ranks has a window on memory that no other rank can reach.
class OneSided : public testing::Test {
 protected:
  static constexpr int size = 3;
  static constexpr Count length = 20'000;
  static constexpr Rank target{2};

  void open(Flavour flavour) {
    for (int rank = 0; rank < size; ++rank) {
      Window& window =
          *windows.emplace_back(make<Window>(cluster.make_communicator(rank, ContextId{800}), flavour));
      const Rank own{rank};
      const Extent extent{length * Count{sizeof(int)}, sizeof(int)};
      window.targets.add_nearby({&own, 1}, own);
      window.targets.set_extents({extent});
      static_cast<Extent&>(window.own()) = extent;
      window.own().place = 0;
      window.own().is_shared = window.own().is_mapped = true;
      if (flavour != Flavour::dynamic)
        window.own().memory = reinterpret_cast<std::byte*>(memory[rank].data());
      start_serving(window);
    }
  }

  ~OneSided() override {
    cluster.run_until_idle();
    for (const Ref<Window>& window : windows) stop_serving(*window);
  }

  static const Datatype& integer() { return predefined_datatype(MPI_INT); }
  static Buffer buffer_of(Numbers& numbers) { return {numbers.data(), std::ssize(numbers), &integer()}; }

  Destination at(int origin, Count displacement, Count count, const Datatype& type = integer()) {
    return {.window = *windows[origin],
            .rank = target,
            .displacement = displacement,
            .count = count,
            .type = type};
  }

  Cluster cluster{{.size = size}};
  std::vector<Numbers> memory = std::vector(size, Numbers(length));
  std::vector<Ref<Window>> windows;
};

TEST_F(OneSided, AGetReturnsWhatAPutOfAnyLengthHasStored) {
  open(Flavour::create);
  lock_all(*windows[0], 0);
  for (const Count count : {Count{1}, Count{5'000}, length - 3}) {
    Numbers stored(count);
    std::iota(stored.begin(), stored.end(), static_cast<int>(count));
    put(buffer_of(stored), at(0, 3, count));
    flush(*windows[0], target, Completion::remote);
    EXPECT_TRUE(std::equal(stored.begin(), stored.end(), memory[target].begin() + 3));
    Numbers fetched(count);
    get(buffer_of(fetched), at(0, 3, count));
    flush(*windows[0], target, Completion::local);
    EXPECT_EQ(fetched, stored);
  }
  unlock_all(*windows[0]);
}

TEST_F(OneSided, AStridedPutLeavesTheGapsAlone) {
  open(Flavour::create);
  const Ref<Datatype> every_third = vector_type(3, 1, 3, Unit::extents, integer());
  every_third->commit();
  Numbers values{7, 8, 9};
  lock(*windows[0], target, LockMode::exclusive, 0);
  put(buffer_of(values), at(0, 1, 1, *every_third));
  unlock(*windows[0], target);
  EXPECT_EQ(Numbers(memory[target].begin(), memory[target].begin() + 9),
            (Numbers{0, 7, 0, 0, 8, 0, 0, 9, 0}));
}

TEST_F(OneSided, FetchAndAddFromTwoOriginsHandsOutEachNumberOnce) {
  open(Flavour::create);
  constexpr int one = 1;
  Numbers tickets(2'000, -1);
  for (const int origin : {0, 1}) lock_all(*windows[origin], 0);
  for (int& ticket : tickets) {
    fetch_and_operate(&one, &ticket, at(cluster.below(2), 0, 1), predefined_operator(MPI_SUM));
    cluster.poll_one();
  }
  for (const int origin : {0, 1}) unlock_all(*windows[origin]);
  std::ranges::sort(tickets);
  Numbers expected(tickets.size());
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(tickets, expected);
}

TEST_F(OneSided, CommandsWaitBehindAnotherOriginsExclusiveLock) {
  open(Flavour::create);
  lock(*windows[0], target, LockMode::exclusive, 0);
  Numbers value{5};
  lock_all(*windows[1], 0);
  put(buffer_of(value), at(1, 0, 1));
  cluster.run_until_idle();
  EXPECT_EQ(memory[target][0], 0);
  unlock(*windows[0], target);
  unlock_all(*windows[1]);
  EXPECT_EQ(memory[target][0], 5);
}

TEST_F(OneSided, TheTargetRefusesMemoryThatIsNotAttached) {
  open(Flavour::dynamic);
  windows[target]->attach(memory[target].data(), sizeof(int));
  Numbers values{1, 2};
  lock_all(*windows[0], 0);
  put(buffer_of(values), at(0, reinterpret_cast<Count>(memory[target].data()), 2));
  try {
    unlock_all(*windows[0]);
    FAIL() << "the put was accepted";
  } catch (const Error& error) {
    EXPECT_EQ(error.error_class(), MPI_ERR_RMA_RANGE);
  }
  EXPECT_EQ(memory[target], Numbers(length));
}

}  // namespace
}  // namespace tessera::rma

#include "engine/messaging/protocol/overlays.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace tessera {
namespace {

constexpr int large_job = 100'000;

// Random ranks, the first four of which are at the top of the tree.
std::set<Rank> some_dead(int count) {
  std::minstd_rand random{1};
  std::set<Rank> dead;
  while (std::ssize(dead) < count)
    dead.emplace(static_cast<int>(random() % (dead.size() < 4 ? 6 : large_job)));
  return dead;
}

TEST(Overlays, TheTreeOfAHundredThousandRanksIsShallowAndNarrowAndHasEachLiveRankOnce) {
  for (const int deaths : {0, 1, 3, 8}) {
    const std::set<Rank> dead = some_dead(deaths);
    Rank root = 0;
    while (dead.contains(root)) ++root;
    EXPECT_FALSE(relatives_in_tree(root, large_job, dead).parent);
    int reached = 0;
    int depth = 0;
    for (std::vector<Rank> level{root}; !level.empty(); ++depth) {
      for (const Rank rank : std::exchange(level, {})) {
        ++reached;
        const std::vector<Rank> children = relatives_in_tree(rank, large_job, dead).children;
        ASSERT_LE(std::ssize(children), 4 + 4 * deaths);
        for (const Rank child : children) ASSERT_EQ(relatives_in_tree(child, large_job, dead).parent, rank);
        level.insert(level.end(), children.begin(), children.end());
      }
    }
    EXPECT_EQ(reached, large_job - deaths);
    EXPECT_LE(depth, 10);
  }
}

TEST(Overlays, AmongAHundredThousandRanksNeighboursAreFewMutualAndAlive) {
  const std::set<Rank> dead = some_dead(8);
  for (Rank rank = 0; rank < large_job; rank = rank + 499) {
    if (dead.contains(rank)) continue;
    const std::vector<Rank> neighbours = neighbours_in_graph(rank, large_job, dead);
    EXPECT_EQ(neighbours.size(), 36U);
    for (const Rank neighbour : neighbours) {
      ASSERT_TRUE(neighbour != rank && neighbour < large_job && !dead.contains(neighbour));
      ASSERT_EQ(std::ranges::count(neighbours_in_graph(neighbour, large_job, dead), rank), 1);
    }
  }
}

TEST(Overlays, UpToNineRanksAreAllNeighbours) {
  for (int ranks = 1; ranks <= 9; ++ranks)
    EXPECT_EQ(std::ssize(neighbours_in_graph(0, ranks, {})), ranks - 1);
}

}  // namespace
}  // namespace tessera

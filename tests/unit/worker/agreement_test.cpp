// Agreement among workers of one process, while some of them die.
#include "engine/agreement/agreement.hpp"

#include <gtest/gtest.h>

#include "tests/unit/worker/cluster.hpp"

namespace tessera {
namespace {

// Each rank clears the bit of its own number.
struct Agreements {
  Agreements(Cluster& cluster, int size) : decisions(size) {
    for (int rank = 0; rank < size; ++rank) {
      requests.push_back(
          start_agreement(cluster.world(rank), ~(1 << rank), [this, rank](const Decision& decision) {
            decisions[rank] = decision;
            return MPI_SUCCESS;
          }));
      cluster.poll_one();
    }
  }

  std::vector<Decision> decisions;
  std::vector<Ref<Request>> requests;
};

TEST(Agreement, GivesAllRanksTheAndOfTheirFlagsAgainAndAgain) {
  for (const int size : {1, 2, 5}) {
    Cluster cluster{{.size = size, .tolerates_faults = size != 2}};
    for (int round = 0; round < 3; ++round) {
      Agreements agreements{cluster, size};
      ASSERT_TRUE(cluster.run_until_complete(agreements.requests));
      for (const Decision& decision : agreements.decisions) {
        EXPECT_EQ(decision.flags[0], ~((1 << size) - 1));
        EXPECT_TRUE(decision.dead.empty());
      }
    }
  }
}

TEST(Agreement, GivesTheSurvivorsOneDecisionWheneverTheCoordinatorsDie) {
  constexpr int size = 5;
  std::set<int> outcomes;
  for (unsigned seed = 1; seed <= 300; ++seed) {
    std::optional<Agreements> agreements;  // The killed ranks' requests end only with the cluster.
    Cluster cluster{{.size = size, .seed = seed, .tolerates_faults = true}};
    agreements.emplace(cluster, size);
    const int deaths = 1 + cluster.below(2);
    for (int victim = 0; victim < deaths; ++victim) {
      for (int polls = cluster.below(40); polls > 0; --polls) cluster.poll_one();
      cluster.kill(victim);
      // The survivors learn of it at different times.
      for (int rank = size - 1; rank > victim; --rank) {
        cluster.worker(rank).failures.mark_failed(victim);
        for (int polls = cluster.below(8); polls > 0; --polls) cluster.poll_one();
      }
    }
    const std::vector<Ref<Request>> requests = std::move(agreements->requests);
    ASSERT_TRUE(cluster.run_until_complete({requests.begin() + deaths, requests.end()})) << "seed " << seed;
    const Decision& first = agreements->decisions[deaths];
    for (int rank = deaths; rank < size; ++rank) {
      ASSERT_EQ(agreements->decisions[rank].flags, first.flags) << "seed " << seed;
      ASSERT_EQ(agreements->decisions[rank].dead, first.dead) << "seed " << seed;
      ASSERT_EQ(first.flags[0] & 1 << rank, 0) << "a survivor's flag is missing; seed " << seed;
    }
    outcomes.insert(first.flags[0]);
  }
  EXPECT_GE(outcomes.size(), 3U) << "the deaths should come both before and after the decision";
}

}  // namespace
}  // namespace tessera

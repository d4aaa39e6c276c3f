// coll/tuned and coll/inter.
#include <gtest/gtest.h>

#include "tests/simulator/comparison.hpp"

namespace tessera::simulator {
namespace {

const Settings tuned{{"coll_tuned"}};
const Settings inter{{"coll_inter"}};

std::string parameter_for(tessera_coll_operation operation) {
  return "coll_tuned_" + name_of(operation) + "_algorithm";
}

Settings forcing(tessera_coll_operation operation, const std::string& algorithm) {
  return {tuned.components, {{parameter_for(operation), algorithm}}};
}

// The first is the table's own choice.
std::vector<Settings> every_algorithm(tessera_coll_operation operation) {
  std::vector<Settings> all{tuned};
  for (const std::string& algorithm : choices_of(parameter_for(operation)))
    if (algorithm != "auto") all.push_back(forcing(operation, algorithm));
  return all;
}

std::string parameters_of(const Settings& settings) { return testing::PrintToString(settings.parameters); }

TEST(Simulator, ReportsADeadlock) {
  Job job{Placement::on_one_host(3), tuned, 1};
  Workload barrier{job.world(), {.operation = TESSERA_BARRIER}};
  EXPECT_THROW(job.run({barrier.calls()[0], barrier.calls()[1]}), std::runtime_error);
}

TEST(Simulator, NoticesOtherBitsThanThoseOfBasic) {
  const Comparison sum{6,
                       {{.operation = TESSERA_ALLREDUCE, .units = 50, .arithmetic = Arithmetic::float_sum}}};
  EXPECT_NE(sum.faults_of(Placement::on_one_host(6), forcing(TESSERA_ALLREDUCE, "ring"), 1), "");
}

class Tuned : public testing::TestWithParam<tessera_coll_operation> {
 protected:
  static void expect_results_of_basic(int ranks, Count units, std::uint64_t seed) {
    const Comparison comparison{ranks, {Case::sampled(GetParam(), units, ranks, seed)}};
    for (const Settings& settings : every_algorithm(GetParam()))
      ASSERT_EQ(comparison.faults_of(Placement::on_one_host(ranks), settings, ++seed), "")
          << parameters_of(settings);
    ASSERT_EQ(comparison.faults_of(Placement::on_one_host(ranks, true), tuned, seed), "") << "oversubscribed";
  }

  // Whether a rank's buffer grows with the number of ranks.
  static bool has_blocks() {
    const tessera_coll_operation operation = GetParam();
    return (operation > TESSERA_BCAST && operation < TESSERA_REDUCE) ||
           operation == TESSERA_REDUCE_SCATTER_BLOCK || operation == TESSERA_REDUCE_SCATTER;
  }
};

INSTANTIATE_TEST_SUITE_P(, Tuned, testing::ValuesIn(all_operations()),
                         [](const auto& info) { return name_of(info.param); });

TEST_P(Tuned, EveryAlgorithmGivesTheResultsOfBasic) {
  std::uint64_t seed = 0;
  for (int ranks = 1; ranks <= 70 && !HasFailure(); ++ranks) {
    for (int sample = 0; sample < (ranks <= 9 ? 12 : 1); ++sample) {
      expect_results_of_basic(ranks, 1, ++seed);
      expect_results_of_basic(ranks, has_blocks() ? 3 : 2 * ranks + 3, ++seed);
    }
  }
}

TEST_P(Tuned, EveryAlgorithmCopesWithSeveralSegments) {
  for (const int ranks : {2, 3, 4, 7})
    expect_results_of_basic(ranks, (has_blocks() ? 1 : ranks) * 9'001, ranks + 10 * GetParam());
}

TEST_P(Tuned, OneRankAndZeroBytesCostNoMessage) {
  for (const Settings& settings : every_algorithm(GetParam())) {
    EXPECT_EQ(traffic_of(Placement::on_one_host(1), settings, {GetParam(), 5}).all.messages, 0);
    if (GetParam() == TESSERA_BARRIER) continue;
    EXPECT_EQ(traffic_of(Placement::on_one_host(6), settings, {GetParam(), 0}).all.messages, 0);
  }
}

TEST(TunedRooted, AnyRankMayBeTheRoot) {
  for (const tessera_coll_operation operation :
       {TESSERA_BCAST, TESSERA_GATHER, TESSERA_SCATTER, TESSERA_REDUCE}) {
    for (const int ranks : {5, 8, 13, 22}) {
      for (int root = 0; root < ranks; ++root) {
        Case description = Case::sampled(operation, 19, ranks, root);
        description.root = root;
        const Comparison comparison{ranks, {description}};
        for (const Settings& settings : every_algorithm(operation))
          ASSERT_EQ(comparison.faults_of(Placement::on_one_host(ranks), settings, root), "")
              << parameters_of(settings);
      }
    }
  }
}

TEST(TunedBarrier, NobodyLeavesBeforeAllHaveEntered) {
  for (const Settings& settings : every_algorithm(TESSERA_BARRIER)) {
    for (int ranks = 2; ranks <= 21; ++ranks) {
      Job job{Placement::on_one_host(ranks, ranks % 2 == 0), settings, static_cast<std::uint64_t>(ranks)};
      const Views world = job.world();
      for (int absentee = 0; absentee < ranks; ++absentee)
        ASSERT_FALSE(barrier_leaks(job, world, absentee)) << ranks << " ranks, " << parameters_of(settings);
    }
  }
}

TEST(TunedCalls, MayOverlapAndStartInAnyOrder) {
  std::uint64_t seed = 0;
  for (const int ranks : {2, 3, 6, 8, 19}) {
    std::vector<Case> cases;
    for (const Count units : {2, 700})
      for (const tessera_coll_operation operation : all_operations())
        cases.push_back(Case::sampled(operation, units, ranks, ++seed));
    const Comparison comparison{ranks, cases};
    for (const Pace pace : {Pace::blocking, Pace::nonblocking, Pace::unordered})
      EXPECT_EQ(comparison.faults_of(Placement::on_one_host(ranks), tuned, ++seed, pace), "");
  }
}

TEST(TunedSums, AllRanksGetTheSameBitsRunAfterRun) {
  const Case sum{.operation = TESSERA_ALLREDUCE, .units = 40, .arithmetic = Arithmetic::float_sum};
  for (const Settings& settings : every_algorithm(TESSERA_ALLREDUCE))
    for (const int ranks : {2, 3, 5, 8, 11, 24})
      EXPECT_EQ(disagreements(Placement::on_one_host(ranks), settings, sum), "") << parameters_of(settings);
}

TEST(TunedSums, ReproducibleOnesHaveTheBitsOfBasic) {
  for (const tessera_coll_operation operation : all_operations()) {
    for (const int ranks : {2, 3, 4, 5, 6, 7, 9, 12, 16, 21, 43}) {
      for (const Count units : {4, ranks <= 12 ? 4'200 : 40}) {
        const Case sum{
            .operation = operation, .units = units, .root = ranks / 2, .arithmetic = Arithmetic::float_sum};
        if (!sum.is_reduction()) continue;
        const Comparison comparison{ranks, {sum}};
        for (Settings settings : every_algorithm(operation)) {
          settings.parameters["coll_reproducible"] = "1";
          ASSERT_EQ(comparison.faults_of(Placement::on_one_host(ranks, ranks % 3 == 0), settings, ranks), "")
              << parameters_of(settings);
        }
      }
    }
  }
}

TEST(TunedCost, ASmallAllreduceOfTwoRanksIsOneExchange) {
  const Traffic traffic = traffic_of(Placement::on_one_host(2), tuned, {TESSERA_ALLREDUCE});
  EXPECT_EQ(traffic.all.rounds, 1);
  EXPECT_EQ(traffic.all.messages, 2);
}

TEST(TunedCost, EightOversubscribedRanksNeedAtMostTwoRounds) {
  for (const tessera_coll_operation operation : all_operations()) {
    if (operation == TESSERA_SCAN || operation == TESSERA_EXSCAN) continue;
    for (const Count units : {1, 1024})
      EXPECT_LE(traffic_of(Placement::on_one_host(8, true), tuned, {operation, units, 3}).all.rounds, 2)
          << name_of(operation);
  }
}

TEST(TunedCost, RoundsOfSmallCallsGrowWithTheLogarithmOfTheRanks) {
  for (const int ranks : {64, 1000, 4096}) {
    Job job{Placement::on_one_host(ranks), tuned, 1};
    const Views world = job.world();
    for (const tessera_coll_operation operation : all_operations()) {
      // These have a message for each pair of ranks, or memory for one, which is too much for a test.
      const bool quadratic = operation >= TESSERA_ALLGATHER && operation != TESSERA_REDUCE &&
                             operation != TESSERA_ALLREDUCE && operation < TESSERA_SCAN;
      if (operation == TESSERA_ALLTOALLV || (quadratic && ranks > 1000)) continue;
      const Traffic traffic = traffic_of(job, world, {operation, 1, ranks / 3});
      EXPECT_LE(traffic.all.rounds, log2_of(ranks) + 1) << name_of(operation) << " on " << ranks;
      EXPECT_LE(traffic.all.messages, 2 * ranks * log2_of(ranks)) << name_of(operation) << " on " << ranks;
    }
  }
}

TEST(TunedCost, NoRankMovesMoreOfALargeCallAsTheRanksGrow) {
  constexpr Count units = 16 * 1024;
  for (const int ranks : {16, 100, 512}) {
    for (const tessera_coll_operation operation : {TESSERA_BCAST, TESSERA_REDUCE, TESSERA_ALLREDUCE}) {
      const Traffic traffic = traffic_of(Placement::on_one_host(ranks), tuned, {operation, units, 5});
      EXPECT_LE(traffic.most_bytes_of_one_rank, 6 * units * unit_bytes)
          << name_of(operation) << " on " << ranks;
      EXPECT_LE(traffic.all.rounds, 2 * log2_of(ranks)) << name_of(operation) << " on " << ranks;
    }
  }
}

TEST(TunedCost, AForcedAlgorithmIsTheOneThatRuns) {
  const auto rounds = [](tessera_coll_operation operation, const char* algorithm) {
    return traffic_of(Placement::on_one_host(16), forcing(operation, algorithm), {operation, 16}).all.rounds;
  };
  const struct {
    tessera_coll_operation operation;
    std::map<std::string, int> rounds;
  } expectations[] = {
      {TESSERA_BARRIER, {{"dissemination", 4}, {"direct", 1}, {"knomial", 4}}},
      {TESSERA_BCAST, {{"linear", 1}, {"binomial", 4}, {"knomial", 2}, {"chain", 15}, {"binary_tree", 4}}},
      {TESSERA_GATHER, {{"linear", 1}, {"binomial", 4}}},
      {TESSERA_ALLGATHER, {{"direct", 1}, {"bruck", 4}, {"recursive_doubling", 4}, {"ring", 15}}},
      {TESSERA_ALLTOALL, {{"linear", 1}, {"pairwise", 15}, {"bruck", 4}}},
      {TESSERA_REDUCE, {{"linear", 1}, {"binomial", 4}, {"knomial", 2}, {"rabenseifner", 8}}},
      {TESSERA_ALLREDUCE,
       {{"recursive_doubling", 4},
        {"rabenseifner", 8},
        {"ring", 30},
        {"direct", 1},
        {"split", 2},
        {"knomial", 4}}},
      {TESSERA_REDUCE_SCATTER_BLOCK,
       {{"direct", 1}, {"recursive_halving", 4}, {"ring", 15}, {"pairwise", 15}, {"knomial", 6}}},
  };
  for (const auto& expected : expectations)
    for (const auto& [algorithm, count] : expected.rounds)
      EXPECT_EQ(rounds(expected.operation, algorithm.c_str()), count)
          << name_of(expected.operation) << ' ' << algorithm;
}

TEST(Inter, EveryCollectiveGivesWhatTheStandardDefines) {
  std::uint64_t seed = 0;
  for (const tessera_coll_operation operation : all_operations()) {
    if (operation == TESSERA_SCAN || operation == TESSERA_EXSCAN) continue;
    for (const auto& [first, second] : {std::pair{1, 1}, {1, 4}, {3, 1}, {2, 2}, {5, 3}, {9, 20}}) {
      for (const Count units : {0, 1, 2, 7, first + second <= 8 ? 1'500 : 11}) {
        Case description = Case::sampled(operation, units, first + second, ++seed);
        description.in_place = false;
        ASSERT_EQ(faults_between_groups(first, second, description, inter), "")
            << description.describe() << " between " << first << " and " << second;
      }
    }
  }
}

TEST(Inter, ABarrierWaitsForAllOfTheOtherGroup) {
  Job job{Placement::on_one_host(9), inter, 2};
  const Views views = job.intercommunicator_of({0, 2, 4}, {1, 3, 5, 6, 7, 8});
  for (int absentee = 0; absentee < 9; ++absentee) EXPECT_FALSE(barrier_leaks(job, views, absentee));
}

}  // namespace
}  // namespace tessera::simulator

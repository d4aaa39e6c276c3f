// The user's rules, under coll/ml and its bcols.
#include <gtest/gtest.h>

#include <tessera/algorithms/names.hpp>

#include "tests/simulator/comparison.hpp"

namespace tessera::simulator {
namespace {

constexpr const char* host = "pack:2 numa:1 l3:1 core:4 pu:1";

Settings ruled_by(const std::string& rules) {
  return {{"coll_ml", "coll_tuned", "bcol_sm", "bcol_p2p"},
          {{"bcol_sm_warm_up", "0"}, {"coll_ml_levels", "host"}, {"coll_ml_fragment_size", "256"}},
          rules};
}

// In the warm communicator of one host, only a rule makes a barrier or a broadcast send messages.
std::int64_t messages_of(const Case& description, const Settings& settings,
                         const Placement& placement = Placement::on_one_host(8)) {
  Job job{placement, settings, 1};
  return steady_traffic(job, job.world(), description).all.messages;
}

const Case barrier{.operation = TESSERA_BARRIER};
const Case broadcast_of_64_bytes{.operation = TESSERA_BCAST, .units = 8};

TEST(Rules, ApplyOnlyWithinTheirRanges) {
  for (const char* covering : {"", "bytes 64", "bytes 0-64", "bytes 64-", "ranks 8 hosts 1"})
    EXPECT_EQ(messages_of(broadcast_of_64_bytes, ruled_by(std::string("bcast linear ") + covering)), 7)
        << covering;
  for (const char* other : {"bytes 0-63", "bytes 65-", "ranks 7", "ranks 9-", "hosts 2-"})
    EXPECT_EQ(messages_of(broadcast_of_64_bytes, ruled_by(std::string("bcast linear ") + other)), 0) << other;
  EXPECT_EQ(messages_of(barrier, ruled_by("bcast linear")), 0);
}

TEST(Rules, TheLastCountsAndAForcedAlgorithmBeatsIt) {
  EXPECT_EQ(messages_of(barrier, ruled_by("barrier dissemination, barrier direct")), 8 * 7);
  EXPECT_EQ(messages_of(barrier, ruled_by("barrier direct, barrier auto")), 0);
  Settings forced = ruled_by("barrier direct");
  forced.parameters["coll_tuned_barrier_algorithm"] = "dissemination";
  EXPECT_EQ(messages_of(barrier, forced), 8 * 3);
}

TEST(Rules, CoverTheWholeCommunicatorOrOneLevel) {
  const Placement placement = Placement::on_hosts(host, std::vector(8, 2), Mapping::by_core);
  EXPECT_EQ(messages_of(barrier, ruled_by(""), placement), 8 * 3);
  EXPECT_EQ(messages_of(barrier, ruled_by("barrier direct ranks 8 hosts 8"), placement), 8 * 7);
  EXPECT_EQ(messages_of(barrier, ruled_by("barrier direct ranks 16 hosts 8"), placement), 16 * 15);
  EXPECT_EQ(messages_of(broadcast_of_64_bytes, ruled_by("bcast linear hosts 1"), placement), 7 + 8);
}

TEST(Rules, OneThatWouldBeWrongLeavesTheCallToTheHierarchy) {
  Settings reproducible = ruled_by("allreduce ring");
  reproducible.parameters["coll_reproducible"] = "1";
  EXPECT_EQ(messages_of({.operation = TESSERA_ALLREDUCE, .units = 4}, reproducible), 0);
}

std::string sampled_rules(std::mt19937_64& random) {
  const char* scopes[] = {"", " hosts 1", " ranks 2-4", " hosts 2- ranks 0-6"};
  std::string rules;
  for (const tessera_coll_operation operation : plugin::operations_with_a_choice()) {
    const std::vector<std::string_view> algorithms = plugin::algorithms_of(operation);
    for (int count = 0; count < 2; ++count) {
      rules += std::string(plugin::operation_names[operation].name) + ' ';
      rules += std::string(algorithms[random() % algorithms.size()]) + scopes[random() % std::size(scopes)];
      if (plugin::has_common_size(operation)) rules += random() % 2 == 0 ? " bytes 0-100" : " bytes 50-";
      rules += ',';
    }
  }
  return rules;
}

TEST(Rules, AnyGiveTheResultsOfBasic) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    std::mt19937_64 random{seed};
    std::vector<int> ranks_per_host(1 + random() % 4);
    int ranks = 0;
    for (int& count : ranks_per_host) ranks += count = 1 + static_cast<int>(random() % 6);
    std::vector<Case> cases;
    for (const Count units : {2, 9, 70})
      for (const tessera_coll_operation operation : all_operations())
        cases.push_back(Case::sampled(operation, units, ranks, random()));
    const Settings settings = ruled_by(sampled_rules(random));
    const Placement placement = Placement::on_hosts(host, ranks_per_host, Mapping::by_core);
    ASSERT_EQ(Comparison(ranks, cases)
                  .faults_of(placement, settings, seed, seed % 2 == 0 ? Pace::blocking : Pace::nonblocking),
              "")
        << "seed " << seed << ": " << settings.rules;
  }
}

}  // namespace
}  // namespace tessera::simulator

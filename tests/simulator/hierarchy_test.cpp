// coll/ml, with the bcols sm and p2p.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "tests/simulator/comparison.hpp"

namespace tessera::simulator {
namespace {

constexpr const char* small_host = "pack:2 numa:2 l3:2 core:2 pu:2";  // 16 cores.
constexpr const char* large_host = "pack:2 numa:2 l3:2 core:8 pu:1";  // 64 cores.

// Shared memory is used from the first call.
const Settings both_bcols{{"coll_ml", "coll_tuned", "bcol_sm", "bcol_p2p"}, {{"bcol_sm_warm_up", "0"}}};
const Settings only_p2p{{"coll_ml", "coll_tuned", "bcol_p2p"}};
const Settings only_sm{{"coll_ml", "bcol_sm"}, {{"bcol_sm_warm_up", "0"}}};

Settings with(Settings settings, const std::map<std::string, std::string>& parameters) {
  for (const auto& [name, value] : parameters) settings.parameters[name] = value;
  return settings;
}

std::string label(const Settings& settings) {
  return testing::PrintToString(settings.components) + testing::PrintToString(settings.parameters);
}

// Short fragments and pieces give small calls several of each.
Settings sampled_settings(std::mt19937_64& random) {
  const std::vector<std::string> levels = choices_of("coll_ml_levels");
  const Settings* bcols[] = {&both_bcols, &both_bcols, &only_p2p, &only_sm};
  return with(*bcols[random() % 4], {{"coll_ml_levels", levels[random() % levels.size()]},
                                     {"coll_ml_fragment_size", random() % 2 == 0 ? "100" : "65536"},
                                     {"bcol_sm_piece_size", random() % 2 == 0 ? "64" : "32768"},
                                     {"bcol_sm_largest_listed", random() % 2 == 0 ? "48" : "8192"},
                                     {"bcol_sm_largest_flat", random() % 2 == 0 ? "2" : "8"},
                                     {"bcol_sm_warm_up", random() % 2 == 0 ? "0" : "5"}});
}

// Uneven hosts, with some ranks unbound.
Placement sampled_placement(int ranks, std::mt19937_64& random) {
  std::vector<int> ranks_per_host;
  for (int left = ranks; left > 0; left -= ranks_per_host.back())
    ranks_per_host.push_back(std::min(left, 1 + static_cast<int>(random() % 16)));
  Placement placement = Placement::on_hosts(small_host, ranks_per_host,
                                            random() % 2 == 0 ? Mapping::by_core : Mapping::round_robin);
  placement.oversubscribed = random() % 4 == 0;
  placement.shared_memory = random() % 8 != 0;
  for (tessera_locality& locality : placement.localities)
    if (random() % 10 == 0) locality = {locality.host, locality.local_rank, -1, -1, -1, -1};
  return placement;
}

// Each operation once for each number of units.
std::vector<Case> sampled_cases(int ranks, std::initializer_list<Count> sizes, std::mt19937_64& random) {
  std::vector<Case> cases;
  for (const Count units : sizes) {
    for (const tessera_coll_operation operation : all_operations())
      cases.push_back(Case::sampled(operation, units, ranks, random()));
  }
  std::ranges::shuffle(cases, random);
  return cases;
}

TEST(Hierarchy, GivesTheResultsOfBasicOnAnyPlacement) {
  std::mt19937_64 random{1};
  for (int ranks = 1; ranks <= 70; ++ranks) {
    const Comparison comparison{ranks, ranks <= 24 ? sampled_cases(ranks, {0, 1, 5, 41}, random)
                                                   : sampled_cases(ranks, {1 + ranks % 2 * 13}, random)};
    for (int sample = 0; sample < (ranks <= 12 ? 12 : 3); ++sample) {
      const Settings settings = sampled_settings(random);
      const Pace pace = sample % 2 == 0 ? Pace::blocking : Pace::nonblocking;
      const Placement placement = sampled_placement(ranks, random);
      ASSERT_EQ(comparison.faults_of(placement, settings, random(), pace), "") << label(settings);
    }
  }
}

TEST(Hierarchy, GivesTheResultsOfBasicForLongCalls) {
  std::mt19937_64 random{2};
  for (const std::vector<int>& hosts : {std::vector{2}, {3}, {5, 1}, {2, 3}}) {
    const int ranks = std::accumulate(hosts.begin(), hosts.end(), 0);
    const Comparison comparison{ranks, sampled_cases(ranks, {36'001}, random)};
    Placement placement = Placement::on_hosts(small_host, hosts, Mapping::round_robin);
    placement.oversubscribed = ranks % 2 == 1;
    const Settings settings = with(both_bcols, {{"coll_ml_levels", "host"}});
    EXPECT_EQ(comparison.faults_of(placement, settings, random(), Pace::nonblocking), "");
  }
}

// Ranks that only send run far ahead, until they need the room that others still read.
TEST(Hierarchy, ManyCallsInARowReuseSharedMemorySafely) {
  std::mt19937_64 random{3};
  for (const int ranks : {2, 3, 6, 11}) {
    std::vector<Case> cases;
    for (const Case& repeated : sampled_cases(ranks, {1, ranks <= 3 ? 2'000 : 9}, random)) {
      for (int repeat = 0;
           repeat < (repeated.operation <= TESSERA_SCATTER || repeated.operation == TESSERA_REDUCE ? 36 : 2);
           ++repeat)
        cases.emplace_back(repeated).seed += repeat;
    }
    const Comparison comparison{ranks, cases};
    for (int sample = 0; sample < 3; ++sample)
      EXPECT_EQ(comparison.faults_of(Placement::on_one_host(ranks, sample == 2), both_bcols, random()), "");
  }
}

TEST(Hierarchy, AnyRankMayBeTheRoot) {
  std::vector<Case> cases;
  for (const tessera_coll_operation operation :
       {TESSERA_BCAST, TESSERA_GATHER, TESSERA_SCATTER, TESSERA_REDUCE})
    for (int root = 0; root < 19; ++root)
      cases.emplace_back(Case::sampled(operation, 30, 19, cases.size())).root = root;
  const Comparison comparison{19, cases};
  for (const Mapping mapping : {Mapping::by_core, Mapping::round_robin}) {
    for (const Settings& settings : {both_bcols, only_p2p}) {
      const Placement placement = Placement::on_hosts(small_host, {6, 1, 9, 3}, mapping);
      EXPECT_EQ(comparison.faults_of(placement, with(settings, {{"coll_ml_fragment_size", "48"}}), 4), "");
    }
  }
}

TEST(Hierarchy, DuplicatesAndPersistentCallsMayOverlap) {
  std::mt19937_64 random{4};
  for (const int ranks : {2, 5, 9, 20}) {
    const Comparison comparison{ranks, sampled_cases(ranks, {1, 2, 30}, random)};
    for (const Pace pace : {Pace::nonblocking, Pace::unordered, Pace::nonblocking}) {
      const Settings settings = sampled_settings(random);
      Job job{sampled_placement(ranks, random), settings, 1 + static_cast<std::uint64_t>(ranks)};
      const Views world = job.world();
      EXPECT_EQ(comparison.faults_on(job, {world, job.duplicate(world)}, pace), "") << label(settings);
    }
  }
}

TEST(Hierarchy, ACommunicatorMayHaveAnyOfTheJobsRanksInAnyOrder) {
  std::mt19937_64 random{9};
  for (int ranks = 2; ranks <= 20; ++ranks) {
    std::vector<int> members(30);
    std::iota(members.begin(), members.end(), 0);
    std::ranges::shuffle(members, random);
    members.resize(ranks);
    const Settings settings = sampled_settings(random);
    const Comparison comparison{ranks, sampled_cases(ranks, {1, 20}, random)};
    Job job{sampled_placement(30, random), settings, static_cast<std::uint64_t>(ranks)};
    EXPECT_EQ(comparison.faults_on(job, {job.communicator_of(members)}, Pace::nonblocking), "")
        << label(settings);
  }
}

TEST(Hierarchy, NoRankFallsBackAloneWhenMemoryIsShort) {
  std::mt19937_64 random{5};
  const Comparison comparison{12, sampled_cases(12, {1, 30}, random)};
  for (int rank = 0; rank < 12; ++rank) {
    Job job{Placement::on_hosts(small_host, {7, 5}, Mapping::by_core), both_bcols, random()};
    job.ranks_short_of_memory = {rank};
    EXPECT_EQ(comparison.faults_on(job, {job.world()}, Pace::nonblocking), "") << "rank " << rank;
  }
}

TEST(Hierarchy, NobodyLeavesABarrierBeforeAllHaveEntered) {
  std::mt19937_64 random{6};
  for (int ranks = 2; ranks <= 40; ++ranks) {
    const Settings settings = sampled_settings(random);
    Job job{sampled_placement(ranks, random), settings, static_cast<std::uint64_t>(ranks)};
    const Views world = job.world();
    for (int absentee = 0; absentee < ranks; ++absentee)
      ASSERT_FALSE(barrier_leaks(job, world, absentee)) << ranks << " ranks, " << label(settings);
  }
}

TEST(HierarchySums, AllRanksGetTheSameBitsRunAfterRun) {
  std::mt19937_64 random{7};
  for (int ranks = 2; ranks <= 40; ++ranks) {
    const Case sum{.operation = TESSERA_ALLREDUCE,
                   .units = ranks % 2 == 0 ? 3 : 300,
                   .arithmetic = Arithmetic::float_sum};
    const Settings settings = sampled_settings(random);
    EXPECT_EQ(disagreements(sampled_placement(ranks, random), settings, sum), "") << label(settings);
  }
}

TEST(HierarchySums, ReproducibleOnesHaveTheBitsOfBasicOnAnyPlacement) {
  std::mt19937_64 random{8};
  for (int ranks = 2; ranks <= 23; ++ranks) {
    std::vector<Case> sums;
    for (const Count units : {2, 130})
      for (const tessera_coll_operation operation : all_operations())
        sums.push_back(
            {.operation = operation, .units = units, .root = ranks / 2, .arithmetic = Arithmetic::float_sum});
    std::erase_if(sums, [](const Case& sum) { return !sum.is_reduction(); });
    const Comparison comparison{ranks, sums};
    for (const Placement& placement :
         {Placement::on_one_host(ranks, ranks % 3 == 0), sampled_placement(ranks, random)}) {
      const Settings settings = with(sampled_settings(random), {{"coll_reproducible", "1"}});
      ASSERT_EQ(comparison.faults_of(placement, settings, random()), "") << label(settings);
    }
  }
}

TEST(HierarchyCost, OnceSetUpOneHostNeedsNoMessages) {
  Job job{Placement::on_hosts(small_host, {16}, Mapping::by_core), both_bcols, 1};
  const Views world = job.world();
  for (const tessera_coll_operation operation :
       {TESSERA_BARRIER, TESSERA_BCAST, TESSERA_ALLREDUCE, TESSERA_ALLGATHER, TESSERA_GATHERV,
        TESSERA_SCATTERV, TESSERA_ALLGATHERV, TESSERA_ALLTOALLV, TESSERA_SCAN, TESSERA_EXSCAN}) {
    EXPECT_EQ(steady_traffic(job, world, {operation, 50}).all.messages, 0) << name_of(operation);
  }
}

TEST(HierarchyCost, WhatCrossesTheNetworkGrowsWithTheHostsAndNotWithTheRanks) {
  for (const int hosts : {2, 7, 16}) {
    for (const int ranks_per_host : {4, 16}) {
      for (const Mapping mapping : {Mapping::by_core, Mapping::round_robin}) {
        SCOPED_TRACE(testing::Message() << hosts << " hosts of " << ranks_per_host);
        Job job{Placement::on_hosts(small_host, std::vector(hosts, ranks_per_host), mapping), both_bcols, 1};
        const Views world = job.world();
        const int root = static_cast<int>(world.size()) - 1;
        const auto crossing = [&](tessera_coll_operation operation, Count units) {
          return steady_traffic(job, world, {operation, units, root}).between_hosts;
        };
        constexpr Count units = 2'000;
        constexpr Count bytes = units * unit_bytes;
        EXPECT_EQ(crossing(TESSERA_BCAST, units).bytes, (hosts - 1) * bytes);
        EXPECT_LE(crossing(TESSERA_REDUCE, units).bytes, hosts * bytes);
        EXPECT_LE(crossing(TESSERA_ALLREDUCE, units).bytes, 2 * (hosts - 1) * bytes);
        EXPECT_LE(crossing(TESSERA_GATHER, 1).messages, hosts);
        EXPECT_LE(crossing(TESSERA_SCATTER, 1).messages, hosts);
        EXPECT_EQ(crossing(TESSERA_ALLGATHER, 1).bytes, (hosts - 1) * std::ssize(world) * unit_bytes);
        EXPECT_LE(crossing(TESSERA_ALLTOALL, 1).messages, hosts * (hosts - 1));
        EXPECT_LE(crossing(TESSERA_ALLTOALLV, 1).messages, hosts * (hosts - 1));
        EXPECT_LE(crossing(TESSERA_ALLGATHERV, 1).messages, hosts * (hosts - 1));
        if (mapping != Mapping::by_core) continue;
        EXPECT_LE(crossing(TESSERA_SCAN, 1).messages, hosts * log2_of(hosts));
      }
    }
  }
}

// Shared memory is left out, since the simulator sees no rounds in it.
TEST(HierarchyCost, RoundsGrowWithTheLogarithmOfTheRanks) {
  constexpr int levels_below_hosts = 3;  // Each costs a round on the way down.
  for (const int hosts : {2, 8, 32}) {
    Job job{Placement::on_hosts(small_host, std::vector(hosts, 16), Mapping::round_robin), only_p2p, 1};
    const Views world = job.world();
    for (const tessera_coll_operation operation :
         {TESSERA_BARRIER, TESSERA_BCAST, TESSERA_REDUCE, TESSERA_ALLREDUCE}) {
      const Traffic traffic = steady_traffic(job, world, {operation, 1, 16 * hosts - 1});
      EXPECT_LE(traffic.between_hosts.rounds, log2_of(hosts) + 1) << name_of(operation) << " on " << hosts;
      EXPECT_LE(traffic.all.rounds, log2_of(16 * hosts) + levels_below_hosts)
          << name_of(operation) << " on " << hosts;
    }
  }
}

std::vector<int> evenly_spaced(int first, int end, int stride) {
  std::vector<int> ranks;
  for (int rank = first; stride > 0 ? rank < end : rank > end; rank += stride) ranks.push_back(rank);
  return ranks;
}

TEST(Hierarchy, EvenlySpacedRanksOfARegularJobBuildTheirPartsFromASample) {
  constexpr int size = 40 * 12 + 5;
  std::vector ranks_per_host(40, 12);
  ranks_per_host.push_back(5);
  Job job{Placement::on_hosts(small_host, ranks_per_host, Mapping::by_core), both_bcols, 3};
  for (const std::vector<int>& ranks : {evenly_spaced(0, size, 1), evenly_spaced(11, 300, 1),
                                        evenly_spaced(1, size, 3), evenly_spaced(size - 1, 6, -2)}) {
    const auto count = static_cast<int>(ranks.size());
    std::vector<Case> cases;
    for (const tessera_coll_operation operation :
         {TESSERA_BARRIER, TESSERA_BCAST, TESSERA_GATHER, TESSERA_SCATTER, TESSERA_REDUCE, TESSERA_ALLREDUCE,
          TESSERA_SCAN})
      cases.push_back({.operation = operation, .units = 1, .root = count / 2});
    cases.push_back({.operation = TESSERA_REDUCE,
                     .root = count - 2,
                     .arithmetic = Arithmetic::composition,
                     .shape = Shape::gapped});
    EXPECT_EQ(Comparison(count, cases).faults_on(job, {job.communicator_of(ranks)}, Pace::nonblocking), "");
  }
}

TEST(HierarchyCost, AHundredThousandRanksSetUpAndCombineWithoutLookingAtEachOther) {
  constexpr int hosts = 1563;
  constexpr int ranks_per_host = 64;
  Job job{Placement::on_hosts(large_host, std::vector(hosts, ranks_per_host), Mapping::by_core), only_p2p, 4};
  const Views world = job.world();
  const Traffic first = traffic_of(job, world, {TESSERA_ALLREDUCE, 1});
  EXPECT_LE(first.most_bytes_of_one_rank, 4096);
  for (int rank = 0; rank < std::ssize(world); ++rank)
    ASSERT_LE(job.processes_asked_for[rank],
              10 * ranks_per_host + (rank % ranks_per_host == 0 ? 2 * hosts : 0));
  const Traffic::Amount crossing = traffic_of(job, world, {TESSERA_ALLREDUCE, 1}).between_hosts;
  EXPECT_LE(crossing.rounds, log2_of(hosts) + 1);
  EXPECT_LE(crossing.messages, 2 * hosts * log2_of(hosts));
}

// One job serves all the cases, since each of its ranks builds the whole hierarchy.
TEST(HierarchyCost, FourThousandRanksOnUnevenHostsAreRightAndCrossTheNetworkSeldom) {
  constexpr int ranks = 4096;
  constexpr int hosts = 96;
  std::vector<int> ranks_per_host(hosts);
  for (int host = 0; host < hosts; ++host) ranks_per_host[host] = std::array{64, 17, 47}[host % 3];
  Job job{Placement::on_hosts(large_host, ranks_per_host, Mapping::round_robin), both_bcols, 2};
  const Views world = job.world();
  ASSERT_EQ(world.size(), ranks);

  std::vector<Case> cases;
  for (const tessera_coll_operation operation :
       {TESSERA_BARRIER, TESSERA_BCAST, TESSERA_GATHER, TESSERA_SCATTER, TESSERA_REDUCE, TESSERA_ALLREDUCE})
    cases.push_back({.operation = operation, .units = 2, .root = ranks - 5, .shape = Shape::gapped});
  for (const Case& description : cases) {
    const Traffic::Amount crossing = steady_traffic(job, world, description).between_hosts;
    EXPECT_LE(crossing.rounds, log2_of(hosts) + 1) << name_of(description.operation);
    EXPECT_LE(crossing.messages, hosts * log2_of(hosts)) << name_of(description.operation);
  }
  cases.push_back(
      {.operation = TESSERA_ALLREDUCE, .arithmetic = Arithmetic::composition, .shape = Shape::gapped});
  EXPECT_EQ(Comparison(ranks, cases).faults_on(job, {world}, Pace::nonblocking), "");
}

}  // namespace
}  // namespace tessera::simulator

// What collectives cost the caches of a host with 192 cores, by levels and flat. It prints its counts.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/simulator/caches/cache_model.hpp"

namespace tessera::simulator {
namespace {

constexpr const char* large_host = "pack:2 numa:4 l3:3 core:8 pu:1";
constexpr int caches = 24;
constexpr int numa_nodes = 8;
constexpr int cores = 192;
constexpr Count long_units = 8192;
constexpr Count long_bytes = long_units * unit_bytes;
constexpr Count long_lines = long_bytes / 64;

enum class Layout { by_levels, flat };

CacheCosts costs_of(Layout layout, int ranks, tessera_coll_operation operation, Count units) {
  folder_of_stand_ins = WATCHED_PLUGIN_FOLDER;
  Settings settings{{"coll_ml", "coll_tuned", "bcol_sm"}, {{"bcol_sm_warm_up", "0"}}};
  if (layout == Layout::flat)
    settings.parameters.insert({{"coll_ml_levels", "flat"}, {"bcol_sm_largest_flat", "1000"}});
  Job job{Placement::on_hosts(large_host, {ranks}, Mapping::by_core), settings, 1};
  const CacheCosts costs = cache_costs_of(job, job.world(), {operation, units});
  fmt::print(
      "{} of {} B on {} ranks, {}: {} B copied, at most {} B and {} lines by one rank; {} lines between "
      "caches, {} between NUMA nodes, {} between packages; longest chain {}\n",
      name_of(operation), units * unit_bytes, ranks, layout == Layout::flat ? "flat" : "by levels",
      costs.bytes_copied, costs.most_bytes_of_one_rank, costs.most_lines_of_one_rank,
      costs.lines_between_caches, costs.lines_between_numa_nodes, costs.lines_between_packages,
      costs.longest_chain);
  return costs;
}

TEST(LargeHost, TheModelCountsAFlatBarrierExactly) {
  const CacheCosts flat = costs_of(Layout::flat, cores, TESSERA_BARRIER, 0);
  EXPECT_EQ(flat.lines_between_packages, cores);
  EXPECT_EQ(flat.lines_between_numa_nodes, cores * (numa_nodes - 1));
  EXPECT_EQ(flat.lines_between_caches, cores * (caches - 1));
  EXPECT_EQ(flat.most_lines_of_one_rank, cores - 1);
}

TEST(LargeHost, ShortCallsMoveAFewLinesForEachDomainAndNotForEachRank) {
  for (const tessera_coll_operation operation : {TESSERA_BARRIER, TESSERA_ALLREDUCE}) {
    const CacheCosts flat = costs_of(Layout::flat, cores, operation, 1);
    for (const int ranks : {48, 96, cores}) {
      const CacheCosts costs = costs_of(Layout::by_levels, ranks, operation, 1);
      EXPECT_LE(costs.lines_between_packages, ranks == cores ? 2 : 0);
      EXPECT_LE(costs.lines_between_numa_nodes, 4 * ranks / 24);
      EXPECT_LE(costs.lines_between_caches, 4 * ranks / 8);
      EXPECT_LE(costs.most_lines_of_one_rank, 16);
      EXPECT_LE(costs.longest_chain, ranks == cores ? 6 : 4);
      EXPECT_GT(flat.lines_between_caches, 40 * costs.lines_between_caches);
    }
  }
}

TEST(LargeHost, ABroadcastCrossesEachBoundaryOnceAndSkipsTheLevelOfCaches) {
  EXPECT_EQ(costs_of(Layout::by_levels, cores, TESSERA_BCAST, 1).longest_chain, 3);
  costs_of(Layout::flat, cores, TESSERA_BCAST, long_units);
  const CacheCosts costs = costs_of(Layout::by_levels, cores, TESSERA_BCAST, long_units);
  constexpr Count with_flags = long_lines * 102 / 100;
  EXPECT_LE(costs.lines_between_packages, with_flags);
  EXPECT_LE(costs.lines_between_numa_nodes, (numa_nodes - 1) * with_flags);
  EXPECT_LE(costs.lines_between_caches, (caches - 1) * with_flags);
  EXPECT_GE(costs.bytes_copied, cores * long_bytes);
  EXPECT_LE(costs.bytes_copied, (cores + 2 * numa_nodes) * long_bytes);
}

TEST(LargeHost, ALongReductionSendsOnlyPartialResultsAcrossBoundaries) {
  const CacheCosts flat = costs_of(Layout::flat, cores, TESSERA_ALLREDUCE, long_units);
  for (const int ranks : {48, 96, cores}) {
    const CacheCosts costs = costs_of(Layout::by_levels, ranks, TESSERA_ALLREDUCE, long_units);
    EXPECT_LE(costs.lines_between_packages, 3 * long_lines);
    EXPECT_LE(costs.lines_between_caches, 3 * ranks / 8 * long_lines);
    EXPECT_LE(costs.bytes_copied, 4 * ranks * long_bytes);
    EXPECT_LE(costs.most_bytes_of_one_rank, 13 * long_bytes);
    EXPECT_GT(flat.lines_between_packages, 30 * costs.lines_between_packages);
  }
}

}  // namespace
}  // namespace tessera::simulator

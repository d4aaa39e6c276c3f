#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "core/base/error.hpp"
#include "engine/objects/group/algebra.hpp"

namespace tessera {
namespace {

using Processes = std::vector<Process>;

Processes members(const Ref<Group>& group) {
  Processes all;
  for (Rank rank = 0; rank < group->size(); ++rank) all.push_back(group->process(rank));
  return all;
}

Rank place_of(Process process, const Processes& all) {
  const auto found = std::ranges::find(all, process);
  return found == all.end() ? MPI_UNDEFINED : static_cast<int>(found - all.begin());
}

// Those of `from` that are in `other`, or those that are not.
Processes filtered(Processes from, const Processes& other, bool inside) {
  std::erase_if(from, [&](Process process) { return (place_of(process, other) != MPI_UNDEFINED) != inside; });
  return from;
}

const Processes universe{0, 1, 2, 3, 4, Process{1} << 32, (Process{1} << 32) + 1};

Processes random_processes(std::mt19937& random) {
  Processes all = universe;
  std::ranges::shuffle(all, random);
  all.resize(random() % (all.size() + 1));
  return all;
}

TEST(Group, BehavesAsAPlainListOfProcesses) {
  set_own_process(3);
  std::mt19937 random{1};
  for (int round = 0; round < 2000; ++round) {
    const Processes first = random_processes(random);
    const Processes second = random_processes(random);
    const auto one = make_group(first, 0);
    const auto other = make_group(second, 0);
    ASSERT_EQ(members(one), first);
    ASSERT_EQ(one->own_rank(), place_of(3, first));
    for (const Process process : universe) ASSERT_EQ(one->rank_of(process), place_of(process, first));

    Processes both = first;
    for (const Process process : filtered(second, first, false)) both.push_back(process);
    ASSERT_EQ(members(group_union(*one, *other)), both);
    ASSERT_EQ(members(group_intersection(*one, *other)), filtered(first, second, true));
    ASSERT_EQ(members(group_difference(*one, *other)), filtered(first, second, false));
    const int unless_identical = std::ranges::is_permutation(first, second) ? MPI_SIMILAR : MPI_UNEQUAL;
    ASSERT_EQ(compare_groups(*one, *other), first == second ? MPI_IDENT : unless_identical);
  }
}

TEST(Group, StaysARangeWhereItCan) {
  const auto world = make_group(ProcessRange{0, 2'000'000'000}, 0);
  const RankTriplet backwards[] = {{1'999'999'999, 0, -3}};
  const auto thirds = include_ranges(*world, backwards);
  EXPECT_TRUE(thirds->is_range());
  EXPECT_EQ(thirds->size(), 666'666'667);
  EXPECT_EQ(thirds->rank_of(1'999'999'993), 2);
  EXPECT_TRUE(make_group(Processes{7, 5, 3}, 0)->is_range());
}

TEST(Group, InheritsItsSessionUnlessItIsEmpty) {
  const auto group = make_group(ProcessRange{0, 4}, 9);
  const std::vector<int> ranks{2, 0};
  const auto empty = include_ranks(*group, {});
  EXPECT_EQ(handle_of(*empty), MPI_GROUP_EMPTY);
  EXPECT_EQ(include_ranks(*group, ranks)->session(), 9U);
  EXPECT_EQ(exclude_ranks(*group, ranks)->session(), 9U);
  EXPECT_EQ(group_union(*empty, *group)->session(), 9U);
}

TEST(Group, TakesRangesWhoseEndIsNeverReached) {
  const auto group = make_group(ProcessRange{10, 6}, 0);
  const RankTriplet ranges[] = {{1, 6, 2}, {2, -1, -2}};
  EXPECT_EQ(members(include_ranges(*group, ranges)), (Processes{11, 13, 15, 12, 10}));
  EXPECT_EQ(members(exclude_ranges(*group, ranges)), (Processes{14}));
}

TEST(Group, RefusesRanksThatAreMissingOrRepeated) {
  const auto group = make_group(ProcessRange{0, 4}, 0);
  EXPECT_THROW(include_ranks(*group, std::vector{4}), Error);
  EXPECT_THROW(exclude_ranks(*group, std::vector{1, 1}), Error);
  const RankTriplet bad[] = {{0, 3, 0}, {3, 0, 1}, {0, 4, 2}, {-1, 2, 1}};
  for (const RankTriplet& triplet : bad) EXPECT_THROW(include_ranges(*group, {&triplet, 1}), Error);
}

}  // namespace
}  // namespace tessera

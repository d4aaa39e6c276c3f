#include <gtest/gtest.h>

#include <random>

#include "engine/io/access/plan.hpp"
#include "engine/io/access/run_list.hpp"

namespace tessera::io {
namespace {

constexpr Count mebibyte = 1 << 20;

// Two ranks that own runs in turn.
std::vector<Footprint> interleaved(Count start, Count length, Count runs, Count stride) {
  const auto from = [&](Count first) {
    return Footprint{{first, first + (runs - 1) * stride + length}, length * runs, runs};
  };
  return {from(start), from(start + length)};
}

// `footprints` must be sorted by offset.
Footprints together(const std::vector<Footprint>& footprints) {
  Footprints all{.hull = {footprints.front().offsets.start, footprints.back().offsets.end}};
  for (const Footprint& footprint : footprints) {
    all.bytes += footprint.bytes;
    all.runs += footprint.runs;
    all.spanned += footprint.offsets.length();
  }
  return all;
}

bool aggregates(const std::vector<Footprint>& footprints, Direction direction,
                Choice choice = Choice::automatic) {
  return asks_for_aggregation(footprints[0], direction, choice, true) &&
         plan_for(together(footprints), direction, choice, {.aggregators = 2}).has_value();
}

TEST(Aggregation, IsForShortRunsThatInterleave) {
  EXPECT_TRUE(aggregates(interleaved(0, 8, 1000, 16), Direction::write));
  EXPECT_FALSE(aggregates(interleaved(0, 8, 1000, 16), Direction::write, Choice::disable));
  EXPECT_FALSE(aggregates(interleaved(0, mebibyte, 10, 2 * mebibyte), Direction::write));
  EXPECT_TRUE(aggregates(interleaved(0, mebibyte, 10, 2 * mebibyte), Direction::write, Choice::enable));
  EXPECT_FALSE(aggregates({{{0, 1000}, 500, 50}, {{1000, 2000}, 500, 50}}, Direction::write));
}

TEST(Aggregation, IsNotForSparseDataEvenIfAskedFor) {
  EXPECT_FALSE(aggregates(interleaved(0, 8, 1000, mebibyte), Direction::read));
  EXPECT_FALSE(aggregates(interleaved(0, 8, 1000, mebibyte * mebibyte), Direction::write, Choice::enable));
}

TEST(Aggregation, AggregatorsBecomeAMultipleOrDivisorOfTheStripesUnlessMostWouldGo) {
  const auto aggregators_for = [](Count aggregators, Count stripes) {
    Hints hints{.aggregators = aggregators};
    hints.follow_stripes(mebibyte, stripes);
    return hints.aggregators;
  };
  EXPECT_EQ(aggregators_for(80, 32), 64);
  EXPECT_EQ(aggregators_for(24, 32), 16);
  EXPECT_EQ(aggregators_for(6, 7), 6);
  EXPECT_EQ(aggregators_for(1, 7), 1);
  EXPECT_EQ(aggregators_for(5, 1), 5);
  EXPECT_EQ(aggregators_for(5, -1), 5);
}

TEST(Aggregation, WindowsCoverTheFootprintsOnceAndStayWithinTheBuffer) {
  std::mt19937_64 random{1};
  const auto up_to = [&](Count most) { return 1 + static_cast<Count>(random() % most); };
  for (int trial = 0; trial < 200; ++trial) {
    const auto footprints = interleaved(up_to(mebibyte * mebibyte), 8, up_to(mebibyte), 16);
    const Hints hints{.aggregators = up_to(9), .window_size = 999 + up_to(mebibyte)};
    const Plan plan =
        plan_for(together(footprints), Direction::write, Choice::enable, hints).value_or(Plan{{}, 1, 1});
    Count covered = plan.window(0, 0).start;
    EXPECT_LE(covered, footprints[0].offsets.start);
    for (Count index = 0; index < plan.rounds() * plan.aggregators; ++index) {
      const Range window = plan.window(index / plan.aggregators, index % plan.aggregators);
      if (window.empty()) continue;
      ASSERT_TRUE(window.start == covered && window.length() <= hints.window_size);
      covered = window.end;
    }
    EXPECT_EQ(covered, footprints[1].offsets.end);
  }
}

TEST(Aggregation, ARangeConcernsJustTheAggregatorsWhoseWindowsItTouches) {
  const Plan plan{{100, 390}, 10, 4};
  for (Count start = plan.offsets.start; start < plan.offsets.end; ++start) {
    for (Count end = start; end <= std::min(start + 50, plan.offsets.end); ++end) {
      for (Count aggregator = 0; aggregator < plan.aggregators; ++aggregator) {
        bool touches = false;
        for (Count round = 0; round < plan.rounds(); ++round) {
          const Range window = plan.window(round, aggregator);
          touches |= std::max(start, window.start) < std::min(end, window.end);
        }
        ASSERT_EQ(plan.concerns(aggregator, {start, end}), touches) << start << " to " << end;
      }
    }
  }
}

TEST(Aggregation, OverlappingPartsDoNotHideAHoleOfTheSameSize) {
  const std::vector<RunList> parts{{{100, 8, 2, 24}}, {{104, 16, 1, 0}}};
  const std::vector<Range> runs = union_of(parts);
  ASSERT_EQ(runs.size(), 2U);
  EXPECT_TRUE(runs[0].start == 100 && runs[0].end == 120 && runs[1].start == 124 && runs[1].end == 132);
}

}  // namespace
}  // namespace tessera::io

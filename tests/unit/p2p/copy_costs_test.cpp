#include "engine/messaging/protocol/copy_costs.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace tessera {
namespace {

using Cores = CopyCosts::Cores;
using Way = CopyCosts::Way;

constexpr std::int64_t bytes = 1 << 20;
constexpr int messages = 5000;

// A copy into or out of a frame takes a nanosecond for each byte. Returns how many went by one copy.
int single_copies(CopyCosts& costs, double cost_of_one_copy, Cores cores, std::int64_t size = bytes) {
  int count = 0;
  for (int message = 0; message < messages; ++message) {
    const CopyCosts::Choice choice = costs.choose(size, cores);
    const double cost = choice.way == Way::one_copy ? cost_of_one_copy : 1;
    if (choice.is_trial)
      costs.report(size, choice.way, 1000, std::chrono::nanoseconds{std::lround(1000 * cost)});
    count += choice.way == Way::one_copy ? 1 : 0;
  }
  return count;
}

TEST(CopyCosts, ADearerCopyWinsOnlyWhereTwoCannotOverlap) {
  CopyCosts costs;
  EXPECT_LT(single_copies(costs, 1.3, Cores::idle), messages / 100);
  EXPECT_GT(single_copies(costs, 1.3, Cores::busy), messages * 99 / 100);
}

TEST(CopyCosts, TheChoiceFollowsAChangeOfCosts) {
  CopyCosts costs;
  EXPECT_GT(single_copies(costs, 0.5, Cores::idle), messages * 99 / 100);
  single_copies(costs, 3, Cores::idle);
  EXPECT_LT(single_copies(costs, 3, Cores::idle), messages / 100);
}

TEST(CopyCosts, EachSizeIsJudgedApart) {
  CopyCosts costs;
  EXPECT_GT(single_copies(costs, 0.5, Cores::idle), messages * 99 / 100);
  EXPECT_LT(single_copies(costs, 3, Cores::idle, 8 * bytes), messages / 100);
}

}  // namespace
}  // namespace tessera

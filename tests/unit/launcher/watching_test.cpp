#include <gtest/gtest.h>

#include <random>

#include "tools/mpiexec/diagnosis/snapshots.hpp"
#include "tools/mpiexec/stdio/lines.hpp"

namespace tessera::launcher {
namespace {

TEST(Lines, HoweverWritesAreCutEachLineComesWholeWithOneLabel) {
  const std::string text("first\n\nwith\0zero\r\nlast", 22);
  std::mt19937 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    LineBuffer lines;
    std::string result;
    for (std::size_t start = 0, length = 0; start < text.size(); start += length) {
      length = random() % 9;
      result += lines.add(text.substr(start, length), ">");
      ASSERT_TRUE(result.empty() || result.back() == '\n');
    }
    ASSERT_EQ(result + lines.take_unfinished(">"), std::string(">first\n>\n>with\0zero\r\n>last", 26));
  }
}

TEST(Lines, ThePartAfterAPromptHasNoSecondLabelUnlessTheLineWasEnded) {
  LineBuffer lines;
  EXPECT_EQ(lines.add("name? ", ">"), "");
  EXPECT_EQ(lines.take_unfinished(">"), ">name? ");
  EXPECT_EQ(lines.add("ok\nage? ", ">"), "ok\n");
  EXPECT_EQ(lines.take_unfinished(">"), ">age? ");
  lines.restart_line();
  EXPECT_EQ(lines.add("ok\n", ">"), ">ok\n");
}

TEST(Lines, OutputWithoutNewlinesIsNotHeldForEver) {
  LineBuffer lines;
  EXPECT_EQ(lines.add(std::string(LineBuffer::longest_line, 'x'), "").size(), LineBuffer::longest_line);
  EXPECT_FALSE(lines.holds_text());
}

tessera_rank_record sleeper(std::string_view text = "MPI_Barrier") {
  tessera_rank_record record{};
  record.doorbell = TESSERA_SLEEPS_ON_FUTEX;
  record.state = TESSERA_RANK_RUNNING;
  record.asleep_epoch = 1;
  text.copy(record.wait_text, sizeof record.wait_text);
  return record;
}

RankSnapshot seen(tessera_rank_record record, bool exited = false) { return take_snapshot(record, exited); }

TEST(Deadlock, IsProvedWhenAllWhoAreLeftSleepThroughTwoScans) {
  const Scan scan{seen(sleeper()), seen({}, true), seen(sleeper())};
  EXPECT_TRUE(proves_deadlock(scan, scan));
  EXPECT_FALSE(proves_deadlock({}, scan));
  EXPECT_FALSE(proves_deadlock({seen({}, true)}, {seen({}, true)}));
}

TEST(Deadlock, AnySignOfLifeInEitherScanSpoilsTheProof) {
  std::vector<tessera_rank_record> lively(5, sleeper());
  lively[0].asleep_epoch = 2;
  lively[1].asleep_epoch = 3;
  lively[2].doorbell = TESSERA_AWAKE;
  lively[3].doubt = 1;
  lively[4].detection_off = 1;
  const Scan stuck{seen(sleeper()), seen(sleeper())};
  for (const tessera_rank_record& record : lively) {
    EXPECT_FALSE(proves_deadlock(stuck, {seen(sleeper()), seen(record)}));
    EXPECT_FALSE(proves_deadlock({seen(sleeper()), seen(record)}, stuck));
  }
}

TEST(Deadlock, ARankThatExitedBetweenTheScansMayHaveWokenAnother) {
  EXPECT_FALSE(proves_deadlock({seen(sleeper()), seen(sleeper())}, {seen(sleeper()), seen(sleeper(), true)}));
}

TEST(WhereIsEveryone, LikeRanksShareALine) {
  tessera_rank_record computing = sleeper();
  computing.asleep_epoch = 2;
  EXPECT_EQ(describe_ranks({seen(sleeper()), seen(sleeper()), seen(computing), seen(sleeper()),
                            seen(sleeper("MPI_Recv on \x1b\na hint")), seen({}, true)}),
            "\n  ranks 0-1,3: MPI_Barrier\n  rank 2: outside MPI\n  rank 4: MPI_Recv on ?\n      a hint\n  "
            "rank 5: exited");
}

}  // namespace
}  // namespace tessera::launcher

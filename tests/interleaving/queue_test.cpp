// btl/sm's rings and inboxes, with the sleeping and waking around them, in every execution of small jobs.
#include <gtest/gtest.h>

#include "memory.hpp"
#include "programs.hpp"

namespace tessera::interleaving {
namespace {

using rank::Job;
using rank::receive;
using rank::send;

constexpr int receiver = 0;
constexpr int sender = 1;
constexpr int second_sender = 2;

constexpr std::uint32_t in_slot = 16;
constexpr std::uint32_t in_circle = 128;
constexpr std::uint32_t quarter_of_circle = 64 * 1024;

constexpr Job with_inbox{};
constexpr Job with_ring{.frames_before_ring = 0};

// One frame has passed, so that any ring is in use.
Program after_one_frame(const Job& job) {
  Program program = started(job);
  program.prelude.push_back({sender, [] { send(receiver, in_slot); }});
  program.prelude.push_back({receiver, [] { receive(sender, 1); }});
  return program;
}

Thread sending(int from, int to, const std::vector<std::uint32_t>& sizes) {
  return {from, [=] {
            for (const std::uint32_t bytes : sizes) send(to, bytes);
          }};
}

Thread receiving(int from, std::uint64_t frames) {
  return {receiver, [=] { receive(from, frames); }};
}

Program one_frame(const Job& job) {
  return with_threads(after_one_frame(job), {sending(sender, receiver, {in_slot}), receiving(sender, 2)});
}

Program two_frames(const Job& job) {
  return with_threads(after_one_frame(job),
                      {sending(sender, receiver, {in_circle, in_slot}), receiving(sender, 3)});
}

Program moving_to_a_ring() {
  Program program = started({.frames_before_ring = 1});
  program.prelude.push_back(sending(sender, receiver, {in_slot}));
  return with_threads(program, {sending(sender, receiver, {in_slot}), receiving(sender, 2)});
}

Program ping_pong(const Job& job) {
  const auto ping = [] {
    send(receiver, in_slot);
    receive(receiver, 1);
  };
  const auto pong = [] {
    receive(sender, 2);
    send(sender, in_slot);
  };
  return with_threads(after_one_frame(job), {{sender, ping}, {receiver, pong}});
}

Program filled(const Job& job, std::size_t frames, std::uint32_t bytes) {
  Program program = started(job);
  program.prelude.push_back(sending(sender, receiver, std::vector(frames, bytes)));
  return program;
}

// The fifth frame in the circle needs the room of the first. A ring's cells take two frames before that.
Program full_circle(const Job& job, std::uint64_t frames_to_receive = 5) {
  const std::size_t in_cells = job.frames_before_ring == 0 ? 2 : 0;
  Program program = filled(job, in_cells, quarter_of_circle);
  if (in_cells > 0) program.prelude.push_back(receiving(sender, in_cells));
  program.prelude.push_back(sending(sender, receiver, std::vector(4, quarter_of_circle)));
  return with_threads(program, {sending(sender, receiver, {quarter_of_circle}),
                                receiving(sender, in_cells + frames_to_receive)});
}

// The next frame needs the slot of the first. The first in the circle is long enough for room to return at
// once.
Program full_slots(const Job& job) {
  constexpr int slots = 256;
  const std::size_t in_cells = job.frames_before_ring == 0 ? 2 : 0;
  Program program = filled(job, in_cells + 1, quarter_of_circle);
  program.prelude.push_back(sending(sender, receiver, std::vector(slots - 1 - in_cells, in_slot)));
  return with_threads(program, {sending(sender, receiver, {in_slot}), receiving(sender, in_cells + 1)});
}

// The answer goes into the cells that the question came in.
Program answer_in_cells() {
  constexpr std::uint32_t in_cells = 4096;
  Program program = after_one_frame(with_ring);
  program.prelude.push_back(sending(receiver, sender, {in_slot}));
  program.prelude.push_back({sender, [] { receive(receiver, 1); }});
  const auto ask = [] {
    send(receiver, in_cells);
    receive(receiver, 2);
  };
  const auto answer = [] {
    receive(sender, 2);
    send(sender, in_cells);
  };
  return with_threads(program, {{sender, ask}, {receiver, answer}});
}

// A second sender has kept the inbox busy for two sweeps, so the recall of the only ring is on its way.
Program leaving_a_ring() {
  constexpr std::uint64_t frames_per_sweep = 192;
  Program program = after_one_frame({.size = 3, .frames_before_ring = 1, .ring_limit = 1});
  program.prelude.push_back(sending(sender, receiver, {in_slot}));
  program.prelude.push_back(receiving(sender, 2));
  for (std::uint64_t sweep = 1; sweep <= 2; ++sweep) {
    program.prelude.push_back(sending(second_sender, receiver, std::vector(frames_per_sweep, in_slot)));
    program.prelude.push_back(receiving(second_sender, sweep * frames_per_sweep));
  }
  program.prelude.push_back(sending(receiver, sender, {in_slot}));
  const auto send_around_the_recall = [] {
    send(receiver, in_slot);
    receive(receiver, 1);
    send(receiver, in_slot);
  };
  return with_threads(program, {{sender, send_around_the_recall}, receiving(sender, 4)});
}

Program two_writers() {
  const auto receive_both = [] {
    receive(sender, 1);
    receive(second_sender, 1);
  };
  return with_threads(started({.size = 3}), {sending(sender, receiver, {in_circle}),
                                             sending(second_sender, receiver, {in_circle}),
                                             {receiver, receive_both}});
}

// No doorbell rings when a writer unlocks the inbox, so a writer that waits for the lock must not sleep.
Program two_writers_with_turns() {
  return with_threads(
      started({.size = 3, .tolerates_faults = true}),
      {sending(sender, receiver, {in_circle}), sending(second_sender, receiver, {in_circle})});
}

Program two_waiting_threads(Job job) {
  job.has_threads = true;
  return with_threads(started(job),
                      {sending(sender, receiver, {in_slot}), receiving(sender, 1), receiving(sender, 1)});
}

TEST(Ring, DeliversInOrderAndWakesItsReader) { expect_sound(two_frames(with_ring)); }
TEST(Ring, FollowsTheInboxWithoutLossOrOvertaking) { expect_sound(moving_to_a_ring()); }
TEST(Ring, PassesCellsBackAndForth) { expect_sound(answer_in_cells()); }
TEST(Ring, GivesWayToTheInboxWithoutLossOrOvertaking) { expect_sound(leaving_a_ring()); }
TEST(Ring, WakesAWriterThatWaitsForRoom) { expect_sound(full_circle(with_ring)); }
TEST(Ring, ReusesASlotOnlyOnceItIsRead) { expect_sound(full_slots(with_ring)); }

TEST(Inbox, DeliversInOrderAndWakesItsReader) { expect_sound(two_frames(with_inbox)); }
TEST(Inbox, WakesAWriterThatWaitsForRoom) { expect_sound(full_circle(with_inbox)); }
TEST(Inbox, ReusesASlotOnlyOnceItIsRead) { expect_sound(full_slots(with_inbox)); }
TEST(Inbox, KeepsTwoWritersApart) { expect_sound(two_writers()); }
TEST(Inbox, LetsWritersTakeTurns) { expect_sound(two_writers_with_turns()); }
TEST(Inbox, WakesARemoteJobSenderThatWaitsForRoom) {
  expect_sound(full_circle({.all_are_of_remote_jobs = true}, 1));
}

TEST(Sleep, EndsOnBothSidesOfAPingPong) { expect_sound(ping_pong(with_inbox)); }
TEST(Sleep, OnDescriptorsEndsWithADatagram) { expect_sound(two_frames({.watches_descriptors = true})); }
TEST(Sleep, EndsForEachOfTwoThreads) { expect_sound(two_waiting_threads(with_inbox)); }
TEST(Sleep, EndsForThreadsOnDescriptorsAndTheFutex) {
  expect_sound(two_waiting_threads({.watches_descriptors = true}));
}

TEST(Weakened, AStampNeedsReleaseAndAcquire) {
  for (const Job& job : {with_ring, with_inbox}) {
    EXPECT_EQ(fault_of(one_frame(job), Weakening::release, sender), memory::data_race);
    EXPECT_EQ(fault_of(one_frame(job), Weakening::acquire, receiver), memory::data_race);
  }
}

TEST(Weakened, ReturnedRoomNeedsReleaseAndAcquire) {
  for (const Job& job : {with_ring, with_inbox}) {
    for (const Program& program : {full_circle(job), full_slots(job)}) {
      EXPECT_EQ(fault_of(program, Weakening::release, receiver), memory::data_race);
      EXPECT_EQ(fault_of(program, Weakening::acquire, sender), memory::data_race);
    }
  }
}

TEST(Weakened, ASleepNeedsTheBarrierAndAWake) {
  EXPECT_EQ(fault_of(one_frame(with_ring), Weakening::membarrier, receiver), sleeps_for_ever);
  EXPECT_EQ(fault_of(one_frame(with_ring), Weakening::compiler_fence, sender), sleeps_for_ever);
  EXPECT_EQ(fault_of(one_frame(with_ring), Weakening::futex_wake, sender), sleeps_for_ever);
  EXPECT_EQ(fault_of(one_frame({.watches_descriptors = true}), Weakening::send_wakeup, sender),
            sleeps_for_ever);
  EXPECT_EQ(fault_of(full_circle(with_ring), Weakening::membarrier, sender), sleeps_for_ever);
}

TEST(Weakened, AFullInboxNeedsTheReadersFence) {
  EXPECT_EQ(fault_of(full_circle(with_inbox), Weakening::fence, receiver), sleeps_for_ever);
}

}  // namespace
}  // namespace tessera::interleaving

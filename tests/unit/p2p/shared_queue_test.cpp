// The queue of frames that btl/sm keeps in shared memory.
#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <memory>
#include <random>
#include <thread>
#include <vector>

#include "components/btl/sm/queue.hpp"
#include "components/btl/sm/remote_sender_number.hpp"

namespace tessera::sm {
namespace {

struct Memory {
  QueueHead head;
  std::byte circle[smallest_circle];

  Queue view() { return {&head, smallest_circle}; }
};

using Header = std::array<std::uint64_t, 2>;
using Reserve = void* (Writer::*)(std::uint32_t);

// A frame's payload is a stretch of this noise, which its number chooses.
const std::byte* payload_of(std::uint64_t number) {
  static const std::vector<std::byte> noise = [] {
    std::minstd_rand random;
    std::vector<std::byte> bytes(std::size_t{2} * largest_payload);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random() >> 8);
    return bytes;
  }();
  return &noise[number * 7919 % largest_payload];
}

bool try_write(Writer& writer, Reserve reserve, std::uint32_t sender, std::uint64_t number,
               std::uint32_t bytes) {
  void* room = (writer.*reserve)(bytes);
  if (room == nullptr) return false;
  std::memcpy(room, payload_of(number), bytes);
  writer.commit(sender, number % 256, std::bit_cast<tessera_frame_header>(Header{number, bytes}), bytes);
  if (reserve == &Writer::reserve_alone) writer.claim_ahead(bytes);
  return true;
}

bool is_intact(const Frame& frame, std::uint64_t number) {
  return std::bit_cast<Header>(frame.header) == Header{number, frame.bytes} && frame.kind == number % 256 &&
         std::memcmp(frame.payload, payload_of(number), frame.bytes) == 0;
}

std::uint32_t random_size(std::minstd_rand& random) { return random() % ((1U << random() % 17) + 1); }

class SharedQueue : public testing::TestWithParam<Reserve> {
 protected:
  bool write(std::uint32_t bytes) {
    if (!try_write(writer_, GetParam(), 3, written_, bytes)) return false;
    ++written_;
    return true;
  }

  // Fails unless the oldest frame is there and intact.
  bool read() {
    if (!reader.has_frame()) return false;
    const Frame frame = reader.peek();
    const bool right = frame.sender == 3 && is_intact(frame, read_++);
    reader.pop(frame);
    return right;
  }

  // Moves both ends on by one frame, without the cost of its payload.
  bool skip(std::uint32_t bytes) {
    if ((writer_.*GetParam())(bytes) == nullptr) return false;
    writer_.commit(3, 0, {}, bytes);
    if (!reader.has_frame()) return false;
    reader.pop(reader.peek());
    return true;
  }

  // Makes the queue an empty one through which so much has passed.
  void start_at(Position start) {
    queue->head.claimed = queue->head.released = start;
    for (std::uint32_t number = start.slots - slot_count; number != start.slots; ++number)
      queue->view().slot(number).stamp =
          std::bit_cast<std::uint64_t>(Stamp{.lap = lap_of(number), .kind = 0, .sender = 0, .bytes = 0});
    reader = Reader{queue->view(), start};
    writer_ = Writer{queue->view(), start};
  }

  std::uint64_t unread() const { return written_ - read_; }

  std::unique_ptr<Memory> queue = std::make_unique<Memory>();
  Reader reader{queue->view()};

 private:
  Writer writer_{queue->view()};
  std::uint64_t written_ = 0;
  std::uint64_t read_ = 0;
};

TEST_P(SharedQueue, StartsEmptyAndRefusesWhatItHasNoRoomFor) {
  EXPECT_FALSE(reader.has_frame());
  while (write(largest_payload)) ASSERT_LE(unread(), smallest_circle / largest_payload);
  EXPECT_EQ(unread(), smallest_circle / largest_payload);
  EXPECT_FALSE(write(inline_bytes + 1));
  while (write(inline_bytes)) ASSERT_LE(unread(), slot_count);
  EXPECT_EQ(unread(), slot_count);
  while (unread() > 0) ASSERT_TRUE(read());
  EXPECT_FALSE(reader.has_frame());
}

TEST_P(SharedQueue, NeverTakesAnOldStampForANewOneWhenLapsWrapAround) {
  for (std::uint32_t frame = 0; frame < 260 * slot_count; ++frame)
    ASSERT_TRUE(write(frame % inline_bytes) && read() && !reader.has_frame()) << frame;
}

TEST_P(SharedQueue, KeepsRandomFramesIntactAndOnceDrainedTakesTheLargest) {
  std::minstd_rand random{5};
  for (int round = 0; round < 1500; ++round) {
    for (auto frames = random() % 40; frames > 0; --frames) write(random_size(random));
    const bool drain = round % 3 == 0;
    for (auto frames = drain ? unread() : random() % (unread() + 1); frames > 0; --frames)
      ASSERT_TRUE(read()) << round;
    ASSERT_TRUE(!drain || write(largest_payload)) << round;
  }
}

TEST_P(SharedQueue, GoesOnWhenItsCountOfBytesWrapsAround) {
  constexpr std::uint32_t bytes = largest_payload - 1000;
  constexpr std::uint32_t frames_per_circle = smallest_circle / largest_payload;
  constexpr std::uint64_t circles = (1ULL << 32) / smallest_circle;
  for (std::uint64_t frame = 0; frame < (circles - 4) * frames_per_circle; ++frame)
    ASSERT_TRUE(skip(bytes)) << frame;
  for (std::uint32_t frame = 0; frame < 8 * frames_per_circle; frame += 2)
    ASSERT_TRUE(write(bytes) && write(bytes) && read() && read()) << frame;
}

TEST_P(SharedQueue, FillsAndDrainsWhileItsCountOfSlotsWrapsAround) {
  for (const std::uint32_t left : {1U, 100U, slot_count, slot_count + 7}) {
    start_at({.slots = 0 - left, .bytes = 0 - left * line_bytes});
    for (int lap = 0; lap < 4; ++lap) {
      ASSERT_FALSE(reader.has_frame());
      while (write(line_bytes)) ASSERT_LE(unread(), slot_count);
      ASSERT_GE(unread(), slot_count - slot_count / 8);
      while (unread() > 0) ASSERT_TRUE(read()) << left;
    }
  }
}

TEST(RemoteSenderNumber, IsGivenUpBeforeItComesRoundToAnotherSender) {
  for (const std::uint64_t start : {std::uint64_t{0}, std::uint64_t{UINT32_MAX}}) {
    RemoteSenderNumber::Counter counter{start};
    RemoteSenderNumber lasting;
    EXPECT_FALSE(lasting.is_valid(counter));
    const std::uint32_t number = lasting.draw(counter);
    EXPECT_NE(RemoteSenderNumber{}.draw(counter), number);
    EXPECT_TRUE(lasting.is_valid(counter));

    counter = start + first_remote_sender;
    EXPECT_FALSE(lasting.is_valid(counter));
    EXPECT_EQ(RemoteSenderNumber{}.draw(counter), number);
    EXPECT_NE(lasting.draw(counter), number);
    EXPECT_TRUE(lasting.is_valid(counter));
  }
}

INSTANTIATE_TEST_SUITE_P(Writers, SharedQueue,
                         testing::Values(&Writer::reserve_alone, &Writer::reserve_shared));

void expect_each_writers_order(std::uint32_t writers, Reserve reserve) {
  constexpr std::uint64_t each = 5000;
  const auto queue = std::make_unique<Memory>();
  std::vector<std::jthread> threads;
  threads.reserve(writers);
  for (std::uint32_t sender = 0; sender < writers; ++sender) {
    threads.emplace_back([&queue, reserve, sender](const std::stop_token& stop) {
      Writer writer{queue->view()};
      std::minstd_rand random{sender + 1};
      for (std::uint64_t number = 0; number < each && !stop.stop_requested(); ++number) {
        const std::uint32_t bytes = random_size(random) / 8;
        while (!try_write(writer, reserve, sender, number, bytes) && !stop.stop_requested())
          std::this_thread::yield();
      }
    });
  }
  Reader reader{queue->view()};
  std::vector<std::uint64_t> next(writers);
  for (std::uint64_t count = 0; count < writers * each; ++count) {
    while (!reader.has_frame()) std::this_thread::yield();
    const Frame frame = reader.peek();
    ASSERT_TRUE(frame.sender < writers && is_intact(frame, next[frame.sender]++)) << count;
    reader.pop(frame);
  }
  EXPECT_FALSE(reader.has_frame());
}

TEST(SharedQueueInThreads, CarriesOneWritersFramesInOrder) {
  expect_each_writers_order(1, &Writer::reserve_alone);
}
TEST(SharedQueueInThreads, CarriesEachOfSeveralWritersFramesInOrder) {
  expect_each_writers_order(4, &Writer::reserve_shared);
}

}  // namespace
}  // namespace tessera::sm

// A queue of frames in shared memory, with one reader. All zeros is an empty queue.
//
// Each frame takes one slot, which is one cache line and holds a short payload itself. Longer payloads lie in
// a separate circle of bytes, so that no payload can ever be mistaken for a slot's stamp.
#pragma once

#include <tessera/btl.h>

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace tessera::sm {

inline constexpr std::uint32_t line_bytes = 64;
inline constexpr std::uint32_t slot_count = 256;
inline constexpr std::uint32_t circle_bytes = 256 * 1024;
inline constexpr std::uint32_t largest_payload = circle_bytes / 4;
inline constexpr std::uint32_t inline_bytes = 40;

// How much has passed through a queue. Both counts wrap around.
struct alignas(8) Position {
  std::uint32_t slots = 0;
  std::uint32_t bytes = 0;
};

// The word whose store publishes a slot.
struct Stamp {
  std::uint64_t lap : 8;  // Differs from what the slot held a lap before, and at first from zero.
  std::uint64_t kind : 8;
  std::uint64_t sender : 24;  // A local rank.
  std::uint64_t bytes : 24;
};

struct alignas(line_bytes) Slot {
  std::atomic<std::uint64_t> stamp;
  tessera_frame_header header;
  union {
    std::byte payload[inline_bytes];
    std::uint32_t end_in_circle;
  };
};
static_assert(sizeof(Slot) == line_bytes);

struct Queue {
  // Two lines each, since CPUs fetch lines in pairs.
  alignas(2 * line_bytes) std::atomic<Position> claimed;  // Only where several processes write.
  alignas(2 * line_bytes) std::atomic<Position> released;
  alignas(2 * line_bytes) Slot slots[slot_count];
  std::byte circle[circle_bytes];
};

constexpr std::uint8_t lap_of(std::uint32_t slot) { return static_cast<std::uint8_t>(slot / slot_count + 1); }
constexpr std::uint32_t in_whole_lines(std::uint32_t bytes) {
  return (bytes + line_bytes - 1) & ~(line_bytes - 1);
}

// The position after one more frame. A payload that would straddle the circle's end starts at its beginning.
constexpr Position after(Position position, std::uint32_t bytes) {
  ++position.slots;
  if (bytes <= inline_bytes) return position;
  const std::uint32_t room = circle_bytes - position.bytes % circle_bytes;
  if (bytes > room) position.bytes += room;
  position.bytes += in_whole_lines(bytes);
  return position;
}

inline std::byte* payload_in_circle(Queue& queue, std::uint32_t end, std::uint32_t bytes) {
  return &queue.circle[(end - in_whole_lines(bytes)) % circle_bytes];
}

class Writer {
 public:
  Writer() = default;
  explicit Writer(Queue& queue) : queue_{&queue} {}

  // For the only writer of a queue: no atomic read-modify-write. Returns null if the queue is full.
  void* reserve_alone(std::uint32_t bytes) {
    const Position end = after(end_, bytes);
    if (!fits(end)) [[unlikely]] {
      look_at_reader();
      if (!fits(end)) return nullptr;
    }
    return begin_frame(end, bytes);
  }

  // For one of several writers.
  void* reserve_shared(std::uint32_t bytes) {
    Position start;
    Position end;
    do {
      // In this order, so that `released_` is never ahead of `start`.
      look_at_reader();
      start = queue_->claimed.load(std::memory_order_relaxed);
      end = after(start, bytes);
      if (!fits(end)) return nullptr;
    } while (!queue_->claimed.compare_exchange_weak(start, end, std::memory_order_relaxed));
    return begin_frame(end, bytes);
  }

  void commit(std::uint32_t sender, std::uint32_t kind, tessera_frame_header header, std::uint32_t bytes) {
    const std::uint32_t number = end_.slots - 1;
    Slot& slot = queue_->slots[number % slot_count];
    slot.header = header;
    if (bytes > inline_bytes) slot.end_in_circle = end_.bytes;
    const Stamp stamp{.lap = lap_of(number), .kind = kind, .sender = sender, .bytes = bytes};
    // Publishes the frame to Reader::peek.
    slot.stamp.store(std::bit_cast<std::uint64_t>(stamp), std::memory_order_release);
  }

 private:
  bool fits(Position end) const {
    return end.slots - released_.slots <= slot_count && end.bytes - released_.bytes <= circle_bytes;
  }

  // Pairs with the store in Reader::pop: the reader has finished with what it released.
  void look_at_reader() { released_ = queue_->released.load(std::memory_order_acquire); }

  void* begin_frame(Position end, std::uint32_t bytes) {
    end_ = end;
    if (bytes <= inline_bytes) return queue_->slots[(end.slots - 1) % slot_count].payload;
    return payload_in_circle(*queue_, end.bytes, bytes);
  }

  Queue* queue_ = nullptr;
  Position end_;
  Position released_;
};

struct Frame {
  std::uint32_t sender;
  std::uint32_t kind;
  tessera_frame_header header;
  const std::byte* payload;
  std::uint32_t bytes;
};

class Reader {
 public:
  explicit Reader(Queue& queue) : queue_{&queue} {}

  bool has_frame() const { return next_stamp().lap == lap_of(read_.slots); }

  // Needs has_frame(). The payload stays valid until `pop`.
  Frame peek() const {
    const Stamp stamp = next_stamp();
    const Slot& slot = next_slot();
    const auto bytes = static_cast<std::uint32_t>(stamp.bytes);
    return {.sender = static_cast<std::uint32_t>(stamp.sender),
            .kind = static_cast<std::uint32_t>(stamp.kind),
            .header = slot.header,
            .payload =
                bytes <= inline_bytes ? slot.payload : payload_in_circle(*queue_, slot.end_in_circle, bytes),
            .bytes = bytes};
  }

  // Room returns to the writers in batches; the result says whether some did now. What is held back is never
  // so much that the largest frame would not fit.
  bool pop(const Frame& frame) {
    read_ = after(read_, frame.bytes);
    if (read_.slots - released_.slots < slot_count / 8 && read_.bytes - released_.bytes < circle_bytes / 8)
      return false;
    released_ = read_;
    queue_->released.store(read_, std::memory_order_release);  // Pairs with Writer::look_at_reader.
    return true;
  }

 private:
  const Slot& next_slot() const { return queue_->slots[read_.slots % slot_count]; }

  // Pairs with the store in Writer::commit.
  Stamp next_stamp() const { return std::bit_cast<Stamp>(next_slot().stamp.load(std::memory_order_acquire)); }

  Queue* queue_;
  Position read_;
  Position released_;
};

}  // namespace tessera::sm

// A queue of frames in shared memory, with one reader. All zeros is an empty queue.
//
// Each frame takes one slot, which is one cache line and holds a short payload itself. Longer payloads lie in
// a separate circular buffer (the circle), so that no payload can ever be mistaken for a slot's stamp, or
// outside the queue altogether.
#pragma once

#include <tessera/btl.h>

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <tessera/shm/cache_lines.hpp>

namespace tessera::sm {

inline constexpr std::uint32_t line_bytes = plugin::cache_line;
inline constexpr std::uint32_t slot_count = 256;
inline constexpr std::uint32_t smallest_circle = 256 * 1024;
inline constexpr std::uint32_t largest_payload = smallest_circle / 4;
inline constexpr std::uint32_t inline_bytes = 40;
// Up to here, a payload's time is that of waiting for its first line.
inline constexpr std::uint32_t longest_brief = 2 * line_bytes;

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
    std::uint32_t place;  // Its end in the circle, which is even, or an odd number that the caller has given.
  };
};
static_assert(sizeof(Slot) == line_bytes);

// On x86-64 the built-in function would only prefetch for reading, unless the compiler is told the CPU.
inline void prefetch_for_writing(const Slot& slot) {
#if defined(__x86_64__)
  asm volatile("prefetchw %0" : : "m"(slot));
#else
  __builtin_prefetch(&slot, 1);
#endif
}

// The circle follows this in memory.
struct QueueHead {
  // Two lines each, since CPUs fetch lines in pairs.
  alignas(2 * line_bytes) std::atomic<Position> claimed;  // Only where several processes write.
  alignas(2 * line_bytes) std::atomic<Position> released;
  alignas(2 * line_bytes) Slot slots[slot_count];
};

constexpr std::uint8_t lap_of(std::uint32_t slot) { return static_cast<std::uint8_t>(slot / slot_count + 1); }
constexpr std::uint32_t in_whole_lines(std::uint32_t bytes) {
  return (bytes + line_bytes - 1) & ~(line_bytes - 1);
}

// Where successive frames lie. In sequence, the reader's CPU fetches ahead by itself. That speeds up a burst
// on Intel's CPUs, but on AMD's it takes the lines from the writer, who has just claimed them.
enum class SlotOrder : std::uint8_t { scattered, sequential };

// One process's view of a queue.
struct Queue {
  QueueHead* head = nullptr;
  std::uint32_t circle_bytes = 0;  // A power of two, and at least smallest_circle.
  SlotOrder order = SlotOrder::scattered;

  static constexpr std::size_t footprint(std::uint32_t circle) { return sizeof(QueueHead) + circle; }

  Slot& slot(std::uint32_t number) const {
    return head
        ->slots[order == SlotOrder::sequential ? number % slot_count : plugin::scattered(number, slot_count)];
  }
  std::uint32_t place_of(std::uint32_t bytes) const { return bytes & (circle_bytes - 1); }
  std::byte* circle() const { return reinterpret_cast<std::byte*>(head + 1); }
  std::byte* payload(std::uint32_t end, std::uint32_t bytes) const {
    return circle() + place_of(end - in_whole_lines(bytes));
  }

  // The position after one more frame. A payload that would straddle the circle's end starts at its
  // beginning.
  Position after(Position position, std::uint32_t bytes) const {
    ++position.slots;
    if (bytes <= inline_bytes) return position;
    const std::uint32_t room = circle_bytes - place_of(position.bytes);
    if (bytes > room) position.bytes += room;
    position.bytes += in_whole_lines(bytes);
    return position;
  }
};

class Writer {
 public:
  Writer() = default;
  explicit Writer(Queue queue, Position start = {}) : queue_{queue}, end_{start}, released_{start} {}

  // For the only writer of a queue: no atomic read-modify-write. Returns null if the queue is full.
  void* reserve_alone(std::uint32_t bytes) {
    const Position end = queue_.after(end_, bytes);
    if (!fits(end)) [[unlikely]] {
      load_released();
      if (!fits(end)) return nullptr;
    }
    return begin_frame(end, bytes);
  }

  // The same for a frame whose long payload lies outside the queue. `place` is odd.
  bool reserve_outside(std::uint32_t place) {
    if (reserve_alone(0) == nullptr) return false;
    place_ = place;
    return true;
  }

  bool is_writing_outside() const { return place_ % 2 != 0; }

  // For one of several writers.
  void* reserve_shared(std::uint32_t bytes) {
    Position start;
    Position end;
    do {
      // In this order, so that `released_` is never ahead of `start`.
      load_released();
      start = queue_.head->claimed.load(std::memory_order_relaxed);
      end = queue_.after(start, bytes);
      if (!fits(end)) return nullptr;
    } while (!queue_.head->claimed.compare_exchange_weak(start, end, std::memory_order_relaxed));
    return begin_frame(end, bytes);
  }

  void commit(std::uint32_t sender, std::uint32_t kind, tessera_frame_header header, std::uint32_t bytes) {
    const std::uint32_t number = end_.slots - 1;
    Slot& slot = queue_.slot(number);
    slot.header.words[0] = header.words[0];
    slot.header.words[1] = header.words[1];
    if (bytes > inline_bytes) slot.place = place_;
    const Stamp stamp{.lap = lap_of(number), .kind = kind, .sender = sender, .bytes = bytes};
    // Publishes the frame to Reader::peek.
    slot.stamp.store(std::bit_cast<std::uint64_t>(stamp), std::memory_order_release);
  }

  // For the only writer, after a commit: takes the lines of later frames from the reader, many at once and
  // while nobody waits for them. The next payload is expected to be like the last.
  void claim_ahead(std::uint32_t bytes) {
    if (end_.slots % slots_claimed == 0) [[unlikely]]
      claim_slots();
    if (bytes > inline_bytes && bytes <= plugin::most_claimed_bytes && !is_writing_outside())
      claim_payload(bytes);
  }

 private:
  static constexpr std::uint32_t slots_claimed = 16;

  bool fits(Position end) const {
    return end.slots - released_.slots <= slot_count && end.bytes - released_.bytes <= queue_.circle_bytes;
  }

  // Pairs with the store in Reader::pop: the reader has finished with what it released.
  void load_released() { released_ = queue_.head->released.load(std::memory_order_acquire); }

  void* begin_frame(Position end, std::uint32_t bytes) {
    end_ = end;
    place_ = end.bytes;
    return bytes <= inline_bytes ? queue_.slot(end.slots - 1).payload : queue_.payload(end.bytes, bytes);
  }

  // Skips the very next slots, which the reader may be polling.
  [[gnu::noinline]] void claim_slots() {
    const Position end{end_.slots + 2 * slots_claimed, end_.bytes};
    if (!fits(end)) load_released();
    if (!fits(end)) return;
    for (std::uint32_t number = end.slots - slots_claimed; number != end.slots; ++number) {
      // The CPUs that suit slots in sequence also obey the hint, which unlike a store holds up no later one.
      if (queue_.order == SlotOrder::sequential)
        prefetch_for_writing(queue_.slot(number));
      else
        plugin::claim_line(queue_.slot(number).payload);
    }
  }

  [[gnu::noinline]] void claim_payload(std::uint32_t bytes) const {
    const Position end = queue_.after(end_, bytes);
    if (fits(end)) plugin::claim_lines(queue_.payload(end.bytes, bytes), bytes);
  }

  Queue queue_;
  Position end_;
  std::uint32_t place_ = 0;  // Of the last frame's payload.
  Position released_;
};

struct Frame {
  std::uint32_t sender;
  std::uint32_t kind;
  tessera_frame_header header;
  const std::byte* payload;  // Null if it lies outside the queue.
  std::uint32_t bytes;
};

class Reader {
 public:
  explicit Reader(Queue queue, Position start = {})
      : queue_{queue}, next_{&queue.slot(start.slots)}, read_{start}, released_{start} {}

  bool has_frame() const { return next_stamp().lap == lap_of(read_.slots); }

  // Needs has_frame(). The payload stays valid until `pop`.
  Frame peek() const {
    const Stamp stamp = next_stamp();
    const Slot& slot = *next_;
    const auto bytes = static_cast<std::uint32_t>(stamp.bytes);
    return {.sender = static_cast<std::uint32_t>(stamp.sender),
            .kind = static_cast<std::uint32_t>(stamp.kind),
            .header = slot.header,
            .payload = bytes <= inline_bytes ? slot.payload
                       : slot.place % 2 == 0 ? queue_.payload(slot.place, bytes)
                                             : nullptr,
            .bytes = bytes};
  }

  std::uint32_t place_outside() const { return next_->place; }
  std::uint32_t frames_read() const { return read_.slots; }

  // Takes back the room that a writer has claimed for a frame that it will never commit. The caller has read
  // all frames, and no writer is active.
  void drop_claim() const { queue_.head->claimed.store(read_, std::memory_order_relaxed); }

  // While polling: after a brief payload, fetches the line where the next would lie, so that it comes
  // together with its slot and not after it.
  void prefetch_payload() const {
    if (last_was_brief_) plugin::prefetch_line(queue_.circle() + queue_.place_of(read_.bytes));
  }

  // In a burst, fetches a later frame while this one is dealt with.
  void prefetch(const Frame& like) const {
    constexpr std::uint32_t lead = 3;
    plugin::prefetch_line(&queue_.slot(read_.slots + lead));
    if (like.bytes > inline_bytes)
      plugin::prefetch_line(queue_.circle() +
                            queue_.place_of(read_.bytes + lead * in_whole_lines(like.bytes)));
  }

  // Room returns to the writers in batches; the result says whether some did now. What is held back is never
  // so much that the largest frame would not fit.
  bool pop(const Frame& frame) {
    read_ = queue_.after(read_, frame.payload != nullptr ? frame.bytes : 0);
    next_ = &queue_.slot(read_.slots);
    last_was_brief_ = frame.bytes > inline_bytes && frame.bytes <= longest_brief;
    if (read_.slots - released_.slots < slot_count / 8 && read_.bytes - released_.bytes < smallest_circle / 8)
      return false;
    released_ = read_;
    queue_.head->released.store(read_, std::memory_order_release);  // Pairs with Writer::load_released.
    return true;
  }

 private:
  // Pairs with the store in Writer::commit.
  Stamp next_stamp() const { return std::bit_cast<Stamp>(next_->stamp.load(std::memory_order_acquire)); }

  Queue queue_;
  const Slot* next_;
  Position read_;
  Position released_;
  bool last_was_brief_ = false;
};

}  // namespace tessera::sm

// Where a team's ranks post data for each other.
//
// All ranks go through the same numbered rounds. In each, a rank may post once and read what others posted.
// It posts by writing the round's number into a flag slot, a cache line of its own that also holds a small
// payload. As the number changes like a barrier's sense, nothing is ever reset, and no line has two writers.
// Larger payloads lie in the rank's data buffers, at a place that all ranks compute alike.
#pragma once

#include <atomic>
#include <tessera/coll.hpp>
#include <tessera/doorbell.hpp>
#include <tessera/shm/adaptive_copy.hpp>
#include <vector>

#include "mapping.hpp"

namespace tessera::bcol_sm {

using plugin::Count;
using plugin::Rank;

inline constexpr Count line_bytes = 64;
inline constexpr Count slot_bytes = 48;
inline constexpr Count usual_buffer_bytes = 128 * 1024;

constexpr Count in_whole_lines(Count bytes) { return (bytes + line_bytes - 1) / line_bytes * line_bytes; }

class SharedSegment {
 public:
  class Room;
  class Posts;

  SharedSegment(Rank rank, const std::vector<tessera_doorbell*>& doorbells, Count buffer_bytes,
                Count buffer_count)
      : rank_{rank},
        doorbells_{doorbells},
        buffer_bytes_{buffer_bytes},
        buffer_count_{buffer_count},
        last_rounds_(buffer_count) {}

  // Without buffers, only payloads up to slot_bytes can be posted.
  plugin::Task share_slots(plugin::Team team, Need need) { return slots_.share(team, sizeof(Place), need); }
  plugin::Task share_buffers(plugin::Team team, Need need) {
    return buffers_.share(team, (buffer_count_ + (size() == 2 ? 1 : 0)) * buffer_bytes_, need);
  }
  bool has_slots() const { return static_cast<bool>(slots_); }
  bool has_buffers() const { return static_cast<bool>(buffers_); }

  Rank rank() const { return rank_; }
  Rank size() const { return static_cast<Rank>(doorbells_.size()); }

  // All ranks give the same sizes: the most that any posts in this round, and the bytes of the whole
  // collective, by which readers notice if the program's counts differ.
  void begin_round(Count bytes, Count total) {
    begin_round_in_slots(total);
    if (bytes > slot_bytes) claim_buffer_space(in_whole_lines(bytes));
  }

  // For a round in which one rank writes to the others' data buffers. It takes a whole data buffer, in which
  // no rank can have claimed lines ahead.
  void begin_round_of_deliveries(Count total) { begin_round(buffer_bytes_, total); }

  // A line is cheapest to write for the core that has just read it. So in these two kinds of round, a team of
  // two hands its data buffers back and forth. Nobody may read its own post.

  // All ranks post, and await all posts.
  void begin_mutual_round(Count bytes, Count total) {
    if (!hands_back(bytes)) return begin_round(bytes, total);
    begin_round_in_slots(total);
    const Count first = ++swaps_ % 2;
    payloads_ = buffers_.start() + (2 * buffer_count_ + first) * buffer_bytes_;
    stride_ = (1 - 2 * first) * buffer_bytes_;
    in_buffer_ = is_handed_back_ = true;
  }

  // In a team of two only `writer` posts, and the other awaits that.
  void begin_one_way_round(Rank writer, Count bytes, Count total) {
    if (!hands_back(bytes)) return begin_round(bytes, total);
    begin_round_in_slots(total);
    if (std::exchange(last_writer_, writer) != writer) {
      if (writer == rank_) all_finished_ = std::max(all_finished_, last_one_way_round_);
      open_buffer(0);
    } else if (may_have_claimed_) {
      open_buffer((buffer_ + 1) % buffer_count_);
    }
    claim_buffer_space(in_whole_lines(bytes));
    stride_ = 0;
    may_have_claimed_ = false;
    last_one_way_round_ = round_;
  }

  // For payloads that fit a slot.
  void begin_round_in_slots(Count total) {
    ++round_;
    slot_index_ = plugin::scattered(round_, slot_count);
    total_ = total | out_of_step_;
    needed_ = round_ - std::min(round_, slot_count);
    in_buffer_ = is_handed_back_ = false;
  }

  // Await this before writing a payload or posting: slower ranks may still be reading earlier rounds.
  Room room();
  bool has_room() { return (all_finished_ >= needed_ && !waiting_) || poll_for_room(); }

  std::byte* payload(Rank rank) const { return in_buffer_ ? payloads_ + rank * stride_ : slot(rank).payload; }

  // In a round with a data buffer, the slot's payload is free for other uses.
  std::byte* slot_payload(Rank rank) const { return slot(rank).payload; }

  // Packs part of a buffer into this rank's payload. In a data buffer, `place` is a whole number of lines.
  void write(Count place, const plugin::Buffer& from, Count offset, Count bytes) {
    write_at(payload(rank_) + place, from, offset, bytes);
  }
  void write(Count place, const plugin::Buffer& from) { write(place, from, 0, from.bytes()); }
  void deliver(Rank to, const plugin::Buffer& from, Count offset, Count bytes) {
    write_at(payload(to), from, offset, bytes);
  }

  // Publishes this rank's payload. The caller must then wake its readers.
  void post() {
    FlagSlot& own = slot(rank_);
    own.total = total_;
    own.round.store(round_, std::memory_order_release);  // Publishes the payload to has_posted.
    claim_ahead();
  }

  void wake(Rank rank) const { plugin::ring(doorbells_[rank]); }

  void wake_all() const {
    for (Rank rank = 0; rank < size(); ++rank)
      if (rank != rank_) wake(rank);
  }

  // Waits for the ranks first, first + step... below `end`, except the caller.
  Posts posts(Rank first, Rank end, Rank step = 1);
  Posts post_of(Rank rank);
  Posts all_posts();

  // Says that this rank reads no more of this round.
  void end_round() {
    place(rank_).finished.store(round_, std::memory_order_release);  // Pairs with the load in poll_for_room.
    std::atomic_signal_fence(std::memory_order_seq_cst);             // As in plugin::ring.
    if (place(0).waiting_for_room.load(std::memory_order_relaxed) != 0) [[unlikely]]
      wake_all();
  }

  // Once all ranks have begun a round, they have ended the earlier ones, so this rank need not poll for that.
  void note_all_began() { all_finished_ = round_ - 1; }

 private:
  static constexpr std::uint64_t slot_count = 64;

  struct alignas(line_bytes) FlagSlot {
    std::atomic<std::uint64_t> round;
    Count total;
    alignas(16) std::byte payload[slot_bytes];
  };

  // One rank's part. Lines with different readers are two apart, since CPUs fetch them in pairs.
  struct Place {
    alignas(2 * line_bytes) FlagSlot slots[slot_count];
    alignas(2 * line_bytes) std::atomic<std::uint64_t> finished;
    alignas(2 * line_bytes) std::atomic<int> waiting_for_room;  // Only rank 0's is used.
  };

  Place& place(Rank rank) const { return reinterpret_cast<Place*>(slots_.start())[rank]; }
  FlagSlot& slot(Rank rank) const { return place(rank).slots[slot_index_]; }

  void write_at(std::byte* to, const plugin::Buffer& from, Count offset, Count bytes) {
    if (!from.is_contiguous() || bytes <= slot_bytes || is_handed_back_) return from.pack(offset, bytes, to);
    adaptive_copy_.copy(to, from.data() + offset, static_cast<std::size_t>(bytes));
  }

  // Pairs with the store in post.
  bool has_posted(Rank rank) const { return slot(rank).round.load(std::memory_order_acquire) == round_; }

  // Ranks that disagree on the size of a long payload count rounds and data buffer space differently from
  // then on, so later collectives must fail too, rather than read the wrong place.
  [[gnu::cold]] int note_mismatch(Rank other) {
    constexpr int above_any_total = 44;
    if (in_buffer_ || std::max(total_, slot(other).total) > slot_bytes)
      out_of_step_ = Count{rank_ + 1} << above_any_total;
    return MPI_ERR_TRUNCATE;
  }

  bool hands_back(Count bytes) const { return size() == 2 && bytes > slot_bytes; }

  // A data buffer is free when all have ended the last round that used it.
  void open_buffer(Count buffer) {
    buffer_ = buffer;
    buffer_used_ = 0;
    buffer_free_after_ = last_rounds_[buffer_];
  }

  // Payloads fill one data buffer after another.
  void claim_buffer_space(Count bytes) {
    in_buffer_ = may_have_claimed_ = true;
    if (buffer_used_ + bytes > buffer_bytes_) open_buffer((buffer_ + 1) % buffer_count_);
    needed_ = std::max(needed_, buffer_free_after_);
    last_rounds_[buffer_] = round_;
    payloads_ = buffers_.start() + buffer_ * buffer_bytes_ + buffer_used_;
    stride_ = buffer_count_ * buffer_bytes_;
    room_taken_ = bytes;
    buffer_used_ += bytes;
  }

  // Takes ownership of later rounds' cache lines while the other ranks read this round's.
  void claim_ahead() const {
    constexpr std::uint64_t lead = 4;
    if (round_ + lead <= all_finished_ + slot_count)
      plugin::claim_line(place(rank_).slots[plugin::scattered(round_ + lead, slot_count)].payload);
    if (!in_buffer_ || is_handed_back_ || !may_have_claimed_) return;
    if (room_taken_ <= Count{plugin::most_claimed_bytes} && buffer_used_ + room_taken_ <= buffer_bytes_)
      plugin::claim_lines(payload(rank_) + room_taken_, static_cast<std::size_t>(room_taken_));
  }

  [[gnu::noinline]] bool poll_for_room() {
    std::uint64_t slowest = round_;
    for (Rank rank = 0; rank < size(); ++rank)
      slowest =
          std::min(slowest, place(rank).finished.load(std::memory_order_acquire));  // Pairs with end_round.
    all_finished_ = slowest;
    const bool must_wait = slowest < needed_;
    if (must_wait != waiting_)
      place(0).waiting_for_room.fetch_add(must_wait ? 1 : -1, std::memory_order_seq_cst);
    waiting_ = must_wait;
    return !must_wait;
  }

  Rank rank_;
  const std::vector<tessera_doorbell*>& doorbells_;
  Count buffer_bytes_;
  Count buffer_count_;
  Mapping slots_;
  Mapping buffers_;
  plugin::AdaptiveCopy adaptive_copy_;

  std::uint64_t round_ = 0;
  std::size_t slot_index_ = 0;
  std::uint64_t needed_ = 0;  // The round that all must have ended before this rank may write.
  std::uint64_t all_finished_ = 0;
  Count total_ = 0;
  Count out_of_step_ = 0;  // Once set, it makes this rank's totals differ from all others'.
  bool in_buffer_ = false;
  bool waiting_ = false;

  // This round's, if it uses a data buffer.
  std::byte* payloads_ = nullptr;
  Count stride_ = 0;  // From one rank's payload to the next one's.
  Count room_taken_ = 0;
  bool is_handed_back_ = false;

  Count swaps_ = 0;
  Rank last_writer_ = 0;
  std::uint64_t last_one_way_round_ = 0;
  bool may_have_claimed_ = false;  // Whether a rank may be claiming lines behind `buffer_used_`.

  Count buffer_ = 0;
  Count buffer_used_ = 0;
  std::uint64_t buffer_free_after_ = 0;
  std::vector<std::uint64_t> last_rounds_;
};

class SharedSegment::Room : public plugin::Awaiter<Room> {
 public:
  explicit Room(SharedSegment& segment) : segment_{&segment} {}

  bool await_ready() const { return segment_->has_room(); }
  plugin::Step poll(plugin::Execution&) const {
    return segment_->has_room() ? plugin::Step::done : plugin::Step::waiting;
  }

 private:
  SharedSegment* segment_;
};

class SharedSegment::Posts : public plugin::Awaiter<Posts> {
 public:
  Posts() = default;
  Posts(SharedSegment& segment, Rank first, Rank end, Rank step)
      : segment_{&segment}, next_{first}, end_{end}, step_{step} {}

  // Sets `error` if a rank's counts differ from the caller's.
  bool have_come(int& error) {
    for (; next_ < end_; next_ += step_) {
      if (next_ == segment_->rank_) continue;
      if (!segment_->has_posted(next_)) return false;
      if (segment_->slot(next_).total != segment_->total_) [[unlikely]]
        error = segment_->note_mismatch(next_);
    }
    return true;
  }

  plugin::Step poll(plugin::Execution& execution) {
    int error = MPI_SUCCESS;
    const bool done = have_come(error);
    execution.note_error(error);
    return done ? plugin::Step::done : plugin::Step::waiting;
  }

 private:
  SharedSegment* segment_ = nullptr;
  Rank next_ = 0;
  Rank end_ = 0;
  Rank step_ = 1;
};

inline SharedSegment::Room SharedSegment::room() { return Room{*this}; }
inline SharedSegment::Posts SharedSegment::posts(Rank first, Rank end, Rank step) {
  return {*this, first, end, step};
}
inline SharedSegment::Posts SharedSegment::post_of(Rank rank) { return posts(rank, rank + 1); }
inline SharedSegment::Posts SharedSegment::all_posts() { return posts(0, size()); }

}  // namespace tessera::bcol_sm

// Where a team's ranks post data for each other.
//
// All ranks go through the same numbered rounds. In each, a rank may post once and read what others posted.
// It posts by writing the round's number into a cache line of its own, which also holds a small payload; as
// the number changes like a barrier's sense, nothing is ever reset, and no line has two writers. Larger
// payloads lie on the rank's shelves, at a place that all ranks compute alike.
#pragma once

#include <atomic>
#include <tessera/coll.hpp>
#include <tessera/doorbell.hpp>
#include <tessera/shm/adaptive_copy.hpp>
#include <vector>

#include "segment.hpp"

namespace tessera::bcol_sm {

using plugin::Count;
using plugin::Rank;

inline constexpr Count line_bytes = 64;
inline constexpr Count card_bytes = 48;
inline constexpr Count shelf_bytes = 128 * 1024;

constexpr Count in_whole_lines(Count bytes) { return (bytes + line_bytes - 1) / line_bytes * line_bytes; }

class Board {
 public:
  class Room;
  class Posts;

  Board(Rank rank, const std::vector<tessera_doorbell*>& doorbells, Count shelf_count)
      : rank_{rank}, doorbells_{doorbells}, shelf_count_{shelf_count}, last_rounds_(shelf_count) {}

  // Without shelves, only payloads up to card_bytes can be posted.
  plugin::Task share_cards(plugin::Team team) { return cards_.share(team, sizeof(Place)); }
  plugin::Task share_shelves(plugin::Team team) { return shelves_.share(team, shelf_count_ * shelf_bytes); }
  bool has_cards() const { return static_cast<bool>(cards_); }
  bool has_shelves() const { return static_cast<bool>(shelves_); }

  Rank rank() const { return rank_; }
  Rank size() const { return static_cast<Rank>(doorbells_.size()); }

  // All ranks give the same sizes: the most that any posts in this round, and a figure for the whole
  // collective, by which readers notice if the program's counts differ.
  void begin_round(Count bytes, Count total) {
    begin_round_of_cards(total);
    if (bytes > card_bytes) claim_shelf_space(in_whole_lines(bytes));
  }

  // For payloads that fit a card.
  void begin_round_of_cards(Count total) {
    ++round_;
    card_index_ = plugin::scattered(round_, card_count);
    total_ = total | out_of_step_;
    needed_ = round_ - std::min(round_, card_count);
    on_shelf_ = false;
  }

  // Await this before writing a payload or posting: slower ranks may still be reading earlier rounds.
  Room room();
  bool has_room() { return (all_finished_ >= needed_ && !waiting_) || look_for_room(); }

  std::byte* payload(Rank rank) const {
    return on_shelf_ ? shelves_.start() + rank * shelf_count_ * shelf_bytes + shelf_offset_
                     : card(rank).payload;
  }

  // Packs part of a buffer into this rank's payload. On a shelf, `place` is a whole number of lines.
  void write(Count place, const plugin::Buffer& from, Count offset, Count bytes) {
    if (!from.is_contiguous() || bytes <= card_bytes) return from.pack(offset, bytes, payload(rank_) + place);
    adaptive_copy_.copy(payload(rank_) + place, from.data() + offset, static_cast<std::size_t>(bytes));
  }
  void write(Count place, const plugin::Buffer& from) { write(place, from, 0, from.bytes()); }

  // Those who read it must then be woken.
  void post() {
    Card& own = card(rank_);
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
    place(rank_).finished.store(round_, std::memory_order_release);  // Pairs with the load in look_for_room.
    std::atomic_signal_fence(std::memory_order_seq_cst);             // As in plugin::ring.
    if (place(0).waiting_for_room.load(std::memory_order_relaxed) != 0) [[unlikely]]
      wake_all();
  }

  // Whoever knows that all ranks have begun a round need not look whether they have ended those before it.
  void note_all_began(std::uint64_t rounds_ago = 0) { all_finished_ = round_ - rounds_ago - 1; }

 private:
  static constexpr std::uint64_t card_count = 64;

  struct alignas(line_bytes) Card {
    std::atomic<std::uint64_t> round;
    Count total;
    alignas(16) std::byte payload[card_bytes];
  };

  // One rank's part. Lines with different readers are two apart, since CPUs fetch them in pairs.
  struct Place {
    alignas(2 * line_bytes) Card cards[card_count];
    alignas(2 * line_bytes) std::atomic<std::uint64_t> finished;
    alignas(2 * line_bytes) std::atomic<int> waiting_for_room;  // Only rank 0's is used.
  };

  Place& place(Rank rank) const { return reinterpret_cast<Place*>(cards_.start())[rank]; }
  Card& card(Rank rank) const { return place(rank).cards[card_index_]; }

  // Pairs with the store in post.
  bool has_posted(Rank rank) const { return card(rank).round.load(std::memory_order_acquire) == round_; }

  // Ranks that differ over a long payload count rounds and shelf space differently from then on, so later
  // collectives must fail too, rather than read the wrong place.
  [[gnu::cold]] int note_mismatch(Rank other) {
    constexpr int above_any_total = 44;
    if (on_shelf_ || card(other).total > card_bytes) out_of_step_ = Count{rank_ + 1} << above_any_total;
    return MPI_ERR_TRUNCATE;
  }

  // Payloads fill one shelf after another. A shelf is free when all have ended the last round that used it.
  void claim_shelf_space(Count bytes) {
    on_shelf_ = true;
    if (shelf_used_ + bytes > shelf_bytes) {
      shelf_ = (shelf_ + 1) % shelf_count_;
      shelf_used_ = 0;
      shelf_free_after_ = last_rounds_[shelf_];
    }
    needed_ = std::max(needed_, shelf_free_after_);
    last_rounds_[shelf_] = round_;
    shelf_offset_ = shelf_ * shelf_bytes + shelf_used_;
    shelf_used_ += bytes;
  }

  // Makes later rounds' lines this rank's own while the others read this one.
  void claim_ahead() const {
    constexpr std::uint64_t lead = 4;
    if (round_ + lead <= all_finished_ + card_count)
      plugin::claim_line(place(rank_).cards[plugin::scattered(round_ + lead, card_count)].payload);
    if (!on_shelf_) return;
    const Count posted = shelf_ * shelf_bytes + shelf_used_ - shelf_offset_;
    if (posted <= Count{plugin::most_claimed_bytes} && shelf_used_ + posted <= shelf_bytes)
      plugin::claim_lines(payload(rank_) + posted, static_cast<std::size_t>(posted));
  }

  [[gnu::noinline]] bool look_for_room() {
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
  Count shelf_count_;
  Segment cards_;
  Segment shelves_;
  plugin::AdaptiveCopy adaptive_copy_;

  std::uint64_t round_ = 0;
  std::size_t card_index_ = 0;
  std::uint64_t needed_ = 0;  // The round that all must have ended before this rank may write.
  std::uint64_t all_finished_ = 0;
  Count total_ = 0;
  Count out_of_step_ = 0;  // Once set, it makes this rank's totals differ from all others'.
  bool on_shelf_ = false;
  bool waiting_ = false;

  Count shelf_ = 0;
  Count shelf_used_ = 0;
  Count shelf_offset_ = 0;
  std::uint64_t shelf_free_after_ = 0;
  std::vector<std::uint64_t> last_rounds_;
};

class Board::Room : public plugin::Awaiter<Room> {
 public:
  explicit Room(Board& board) : board_{&board} {}

  bool await_ready() const { return board_->has_room(); }
  plugin::Step poll(plugin::Execution&) const {
    return board_->has_room() ? plugin::Step::done : plugin::Step::waiting;
  }

 private:
  Board* board_;
};

class Board::Posts : public plugin::Awaiter<Posts> {
 public:
  Posts() = default;
  Posts(Board& board, Rank first, Rank end, Rank step)
      : board_{&board}, next_{first}, end_{end}, step_{step} {}

  // Sets `error` if a rank's counts differ from the caller's.
  bool have_come(int& error) {
    for (; next_ < end_; next_ += step_) {
      if (next_ == board_->rank_) continue;
      if (!board_->has_posted(next_)) return false;
      if (board_->card(next_).total != board_->total_) [[unlikely]]
        error = board_->note_mismatch(next_);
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
  Board* board_ = nullptr;
  Rank next_ = 0;
  Rank end_ = 0;
  Rank step_ = 1;
};

inline Board::Room Board::room() { return Room{*this}; }
inline Board::Posts Board::posts(Rank first, Rank end, Rank step) { return {*this, first, end, step}; }
inline Board::Posts Board::post_of(Rank rank) { return posts(rank, rank + 1); }
inline Board::Posts Board::all_posts() { return posts(0, size()); }

}  // namespace tessera::bcol_sm

// A barrier, or a broadcast or reduction that fits a card: one round, and so two plain polling steps. These
// are over in a few cache misses, beside which even making a coroutine would count.
#pragma once

#include <optional>

#include "algorithms.hpp"
#include "fold.hpp"

namespace tessera::bcol_sm {

// A communicator needs only one, since its calls take turns.
class ShortCall : tessera_coll_task {
 public:
  ShortCall() : tessera_coll_task{advance_task, destroy_task} {}

  static bool suits(Call call) {
    constexpr std::uint32_t operations =
        plugin::operation_set({TESSERA_BARRIER, TESSERA_BCAST, TESSERA_REDUCE, TESSERA_ALLREDUCE});
    return (operations >> call.operation() & 1U) != 0 && call.send().bytes() <= card_bytes;
  }

  // As a module's `start`, once all earlier calls have ended.
  int start(plugin::Turns& turns, Board& board, Call call, tessera_coll_task** task) {
    const int result = begin(board, call);
    return result == TESSERA_COLL_WAITING ? go_on_later(Turn{turns}, task) : result;
  }

  // The same, for a call that has had to wait for its turn.
  int start(Turn turn, Board& board, Call call, tessera_coll_task** task) {
    const int result = begin(board, call);
    return result == TESSERA_COLL_WAITING ? go_on_later(std::move(turn), task) : result;
  }

 private:
  enum class Kind { barrier, broadcast, reduction };

  static int advance_task(tessera_coll_task* task) noexcept {
    return plugin::without_exceptions([task] { return static_cast<ShortCall*>(task)->resume(); });
  }

  static void destroy_task(tessera_coll_task* task) noexcept { static_cast<ShortCall*>(task)->turn_.reset(); }

  int go_on_later(Turn turn, tessera_coll_task** task) {
    turn_.emplace(std::move(turn));
    *task = this;
    return MPI_SUCCESS;
  }

  int begin(Board& board, Call call) {
    if (call.operation() == TESSERA_BARRIER) return begin_as<Kind::barrier>(board, call);
    if (call.operation() == TESSERA_BCAST) return begin_as<Kind::broadcast>(board, call);
    return begin_as<Kind::reduction>(board, call);
  }

  template <Kind kind>
  [[gnu::flatten, gnu::noinline]] int begin_as(Board& board, Call call) {
    board.begin_round_of_cards(kind == Kind::barrier ? 0 : call.send().bytes());
    Progress progress{.awaited = kind == Kind::broadcast
                                     ? board.post_of(call.root())
                                     : board.posts(0, wants_result(call) ? board.size() : 0),
                      .must_post = kind != Kind::broadcast || call.is_root()};
    const int result = step<kind>(board, call, progress);
    if (result != TESSERA_COLL_WAITING) return result;
    board_ = &board;
    call_ = &call.raw();
    progress_ = progress;
    return result;
  }

  [[gnu::flatten]] int resume() {
    const Call call{*call_};
    if (call.operation() == TESSERA_BARRIER) return step<Kind::barrier>(*board_, call, progress_);
    if (call.operation() == TESSERA_BCAST) return step<Kind::broadcast>(*board_, call, progress_);
    return step<Kind::reduction>(*board_, call, progress_);
  }

  struct Progress {
    Board::Posts awaited;
    bool must_post = false;
    int error = MPI_SUCCESS;
  };

  template <Kind kind>
  static int step(Board& board, Call call, Progress& progress) {
    if (progress.must_post) {
      if (!board.has_room()) return TESSERA_COLL_WAITING;
      if (kind != Kind::barrier) call.send().pack(0, call.send().bytes(), board.payload(board.rank()));
      board.post();
      wake_takers(board, call);
      progress.must_post = false;
    }
    if (!progress.awaited.have_come(progress.error)) return TESSERA_COLL_WAITING;
    if (kind == Kind::broadcast) {
      if (!call.is_root()) call.receive().unpack(0, call.receive().bytes(), board.payload(call.root()));
    } else if (wants_result(call)) {
      board.note_all_began();
      if (kind == Kind::reduction) fold_posts(board, call, call.send(), 0, call.receive());
    }
    board.end_round();
    return progress.error;
  }

  Board* board_ = nullptr;
  const tessera_coll_call* call_ = nullptr;
  Progress progress_;
  std::optional<Turn> turn_;
};

}  // namespace tessera::bcol_sm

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

  // As a module's `start`. The turn has come.
  int start(Turn turn, Board& board, Call call, tessera_coll_task** task) {
    const bool is_broadcast = call.operation() == TESSERA_BCAST;
    board_ = &board;
    call_ = &call.raw();
    error_ = MPI_SUCCESS;
    must_post_ = !is_broadcast || call.is_root();
    awaited_ =
        is_broadcast ? board.post_of(call.root()) : board.posts(0, wants_result(call) ? board.size() : 0);
    board.begin_round(call.send().bytes(), call.send().bytes());
    const int result = step();
    if (result != TESSERA_COLL_WAITING) return result;
    turn_.emplace(std::move(turn));
    *task = this;
    return MPI_SUCCESS;
  }

 private:
  static int advance_task(tessera_coll_task* task) noexcept {
    return plugin::without_exceptions([task] { return static_cast<ShortCall*>(task)->step(); });
  }

  static void destroy_task(tessera_coll_task* task) noexcept { static_cast<ShortCall*>(task)->turn_.reset(); }

  [[gnu::always_inline]] int step() {
    Board& board = *board_;
    const Call call{*call_};
    if (must_post_) {
      if (!board.has_room()) return TESSERA_COLL_WAITING;
      call.send().pack(0, call.send().bytes(), board.payload(board.rank()));
      board.post();
      wake_takers(board, call);
      must_post_ = false;
    }
    if (!awaited_.have_come(error_)) return TESSERA_COLL_WAITING;
    if (call.operation() == TESSERA_BCAST) {
      if (!call.is_root()) call.receive().unpack(0, call.receive().bytes(), board.payload(call.root()));
    } else if (wants_result(call)) {
      board.note_all_began();
      if (call.operation() != TESSERA_BARRIER) fold_posts(board, call, call.send(), 0, call.receive());
    }
    board.end_round();
    return error_;
  }

  Board* board_ = nullptr;
  const tessera_coll_call* call_ = nullptr;
  Board::Posts awaited_;
  bool must_post_ = false;
  int error_ = MPI_SUCCESS;
  std::optional<Turn> turn_;
};

}  // namespace tessera::bcol_sm

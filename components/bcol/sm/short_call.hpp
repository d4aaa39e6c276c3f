// A barrier, or a broadcast or reduction that fits a slot: one round, and so two plain polling steps. Such a
// call takes a few cache misses, so even making a coroutine would slow it noticeably.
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
    return (operations >> call.operation() & 1U) != 0 && call.send().bytes() <= slot_bytes;
  }

  // As a module's `start`, once all earlier calls have ended.
  int start(plugin::Turns& turns, SharedSegment& segment, Call call, tessera_coll_task** task) {
    const int result = begin(segment, call);
    return result == TESSERA_COLL_WAITING ? go_on_later(Turn{turns}, task) : result;
  }

  // The same, for a call that has had to wait for its turn.
  int start(Turn turn, SharedSegment& segment, Call call, tessera_coll_task** task) {
    const int result = begin(segment, call);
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

  int begin(SharedSegment& segment, Call call) {
    if (call.operation() == TESSERA_BARRIER) return begin_as<Kind::barrier>(segment, call);
    if (call.operation() == TESSERA_BCAST) return begin_as<Kind::broadcast>(segment, call);
    return begin_as<Kind::reduction>(segment, call);
  }

  template <Kind kind>
  [[gnu::flatten, gnu::noinline]] int begin_as(SharedSegment& segment, Call call) {
    segment.begin_round_in_slots(kind == Kind::barrier ? 0 : call.send().bytes());
    Progress progress{.awaited = kind == Kind::broadcast
                                     ? segment.post_of(call.root())
                                     : segment.posts(0, wants_result(call) ? segment.size() : 0),
                      .must_post = kind != Kind::broadcast || call.is_root()};
    const int result = step<kind>(segment, call, progress);
    if (result != TESSERA_COLL_WAITING) return result;
    segment_ = &segment;
    call_ = &call.raw();
    progress_ = progress;
    return result;
  }

  [[gnu::flatten]] int resume() {
    const Call call{*call_};
    if (call.operation() == TESSERA_BARRIER) return step<Kind::barrier>(*segment_, call, progress_);
    if (call.operation() == TESSERA_BCAST) return step<Kind::broadcast>(*segment_, call, progress_);
    return step<Kind::reduction>(*segment_, call, progress_);
  }

  struct Progress {
    SharedSegment::Posts awaited;
    bool must_post = false;
    int error = MPI_SUCCESS;
  };

  template <Kind kind>
  static int step(SharedSegment& segment, Call call, Progress& progress) {
    if (progress.must_post) {
      if (!segment.has_room()) return TESSERA_COLL_WAITING;
      if (kind != Kind::barrier) call.send().pack(0, call.send().bytes(), segment.payload(segment.rank()));
      segment.post();
      wake_takers(segment, call);
      progress.must_post = false;
    }
    if (!progress.awaited.have_come(progress.error)) return TESSERA_COLL_WAITING;
    if (kind == Kind::broadcast) {
      if (!call.is_root()) call.receive().unpack(0, call.receive().bytes(), segment.payload(call.root()));
    } else if (wants_result(call)) {
      segment.note_all_began();
      if (kind == Kind::reduction) fold_posts(segment, call, call.send(), 0, call.receive());
    }
    segment.end_round();
    return progress.error;
  }

  SharedSegment* segment_ = nullptr;
  const tessera_coll_call* call_ = nullptr;
  Progress progress_;
  std::optional<Turn> turn_;
};

}  // namespace tessera::bcol_sm

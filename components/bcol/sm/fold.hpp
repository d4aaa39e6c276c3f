// Combines what the ranks have posted, and wakes the ranks that need it.
#pragma once

#include <bit>

#include "shared_segment.hpp"

namespace tessera::bcol_sm {

using plugin::Buffer;
using plugin::Call;

// Packed items, seen as items of `like`'s type. Only for contiguous types.
inline Buffer typed(const std::byte* packed, const Buffer& like) {
  return {packed - like.type->true_lower_bound, like.count, like.type};
}

// Combines `count` packed inputs in coll/basic's order. The result is in `into`, unless there is only one.
template <class Input>
Buffer fold_inputs(const tessera_operator* op, const Input& input, Rank first, Rank count,
                   const Buffer& into) {
  if (count == 1) {
    if (into.is_contiguous()) return typed(input(first), into);
    into.unpack(0, into.bytes(), input(first));
    return into;
  }
  const auto half = static_cast<Rank>(std::bit_floor(static_cast<unsigned>(count - 1)));
  const Buffer left = fold_inputs(op, input, first, half, into);
  if (count - half == 1 && into.is_contiguous()) {
    plugin::combine(op, left, typed(input(first + half), into), into);
  } else {
    const plugin::Scratch spare{into};
    plugin::combine(op, left, fold_inputs(op, input, first + half, count - half, spare), into);
  }
  return into;
}

// A rank reads its own input faster from the user's buffer than from the segment. It may, unless the result
// overwrites that buffer too soon.
inline bool reads_own_buffer(const SharedSegment& segment, Call call) {
  const bool survives = !call.in_place() || (segment.size() == 2 && call.operation() <= TESSERA_ALLREDUCE);
  return survives && call.send().is_contiguous();
}

// Combines `own` with what the other ranks have posted at `offset`.
inline void fold_posts(const SharedSegment& segment, Call call, const Buffer& own, Count offset,
                       const Buffer& into) {
  const Rank unposted = reads_own_buffer(segment, call) ? segment.rank() : -1;
  const auto input = [&](Rank rank) {
    return rank == unposted ? own.data() : segment.payload(rank) + offset;
  };
  if (segment.size() == 2 && into.is_contiguous())
    return plugin::combine(call.op(), typed(input(0), into), typed(input(1), into), into);
  fold_inputs(call.op(), input, 0, segment.size(), into);
}

inline bool wants_result(Call call) { return call.operation() != TESSERA_REDUCE || call.is_root(); }

inline void wake_takers(const SharedSegment& segment, Call call) {
  if (call.operation() == TESSERA_REDUCE) return segment.wake(call.root());
  segment.wake_all();
}

}  // namespace tessera::bcol_sm

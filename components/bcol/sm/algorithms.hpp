// The collectives on a segment. Each holds its turn until it ends. `piece` is the most bytes of one block
// that a round moves; for reductions it is at least one item.
#pragma once

#include <tessera/coll/turns.hpp>

#include "shared_segment.hpp"

namespace tessera::bcol_sm {

using plugin::Call;
using plugin::Task;
using plugin::Turn;

// The distance between blocks of a payload. In a data buffer, each block starts on a new cache line.
constexpr Count spacing(Count bytes, Rank blocks) {
  return bytes * blocks <= slot_bytes ? bytes : in_whole_lines(bytes);
}

Task broadcast(Turn turn, SharedSegment& segment, Call call, Count piece);
Task gather(Turn turn, SharedSegment& segment, Call call, Count piece);
Task scatter(Turn turn, SharedSegment& segment, Call call, Count piece);
// A scatter into the receivers' own data buffers, so that its pieces need not shrink with the team.
Task deliver(Turn turn, SharedSegment& segment, Call call, Count piece);
Task allgather(Turn turn, SharedSegment& segment, Call call, Count piece);  // Also with uneven blocks.
Task alltoall(Turn turn, SharedSegment& segment, Call call, Count piece);

// For the calls in which a rank knows only its own blocks: gatherv, scatterv, alltoallv and those among
// neighbours. Each rank posts at most `capacity` bytes, and sends what does not fit, or is longer than
// `piece`.
Task exchange_listed(Turn turn, SharedSegment& segment, Call call, Count piece, Count capacity);

// The first four serve both reduce and allreduce. All combine in coll/basic's order.
Task reduce_in_pair(Turn turn, SharedSegment& segment, Call call, Count piece);
// Each rank that gets the result combines it all.
Task reduce_whole(Turn turn, SharedSegment& segment, Call call, Count piece);
// Each rank combines a slice.
Task reduce_split(Turn turn, SharedSegment& segment, Call call, Count piece);
// For what fits a flag slot; also a barrier.
Task reduce_up_tree(Turn turn, SharedSegment& segment, Call call);
Task reduce_scatter(Turn turn, SharedSegment& segment, Call call, Count piece);

// These two serve scan and exscan, and combine from left to right. In the first, each rank combines all
// inputs before its own.
Task scan_whole(Turn turn, SharedSegment& segment, Call call);
Task scan_in_chain(Turn turn, SharedSegment& segment, Call call, Count piece);

// The longest part of a reduce-scatter, in items.
Count longest_part(Call call);

}  // namespace tessera::bcol_sm

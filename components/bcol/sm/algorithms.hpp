// The collectives on a board. Each holds its turn until it ends. `piece` is the most bytes of one block that
// a round moves; for reductions it is at least one item.
#pragma once

#include <tessera/coll/turns.hpp>

#include "board.hpp"

namespace tessera::bcol_sm {

using plugin::Call;
using plugin::Task;
using plugin::Turn;

// The distance between blocks of a payload. Those on shelves get lines of their own.
constexpr Count spacing(Count bytes, Rank blocks) {
  return bytes * blocks <= card_bytes ? bytes : in_whole_lines(bytes);
}

Task broadcast(Turn turn, Board& board, Call call, Count piece);
Task gather(Turn turn, Board& board, Call call, Count piece);
Task scatter(Turn turn, Board& board, Call call, Count piece);
Task allgather(Turn turn, Board& board, Call call, Count piece);
Task alltoall(Turn turn, Board& board, Call call, Count piece);

// The first three serve both reduce and allreduce. All combine in coll/basic's order.
Task reduce_whole(Turn turn, Board& board, Call call,
                  Count piece);  // Whoever wants the result combines it all.
Task reduce_split(Turn turn, Board& board, Call call, Count piece);  // Each rank combines a slice.
Task reduce_up_tree(Turn turn, Board& board, Call call);             // For a card's worth; also a barrier.
Task reduce_scatter(Turn turn, Board& board, Call call, Count piece);

// Of a reduce-scatter, in items.
Count longest_part(Call call);

}  // namespace tessera::bcol_sm

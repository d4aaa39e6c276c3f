// Collectives over several levels. Each goes up through the leaders, across the top, and down again.
#pragma once

#include "level_stack.hpp"

namespace tessera::ml {

// The tags after those of the two directions are for ml's own messages.
inline constexpr int own_channel = 2 * TESSERA_BCOL_TAGS;

// A rank reads the data of its group one by one, but a whole group can read one rank's at once. So data may
// go down through wider groups than it came up in. The two hierarchies have the same top.
struct Route {
  LevelState& up;
  LevelState& down;
};

// pipeline.cpp: these cut the data into fragments, and all levels work at once on successive ones.
Task barrier(Route route, Call call);
Task broadcast(LevelState& levels, Call call, Count fragment_bytes);
Task reduce(LevelState& levels, Call call, Count fragment_bytes);
Task allreduce(Route route, Call call, Buffer result, Count fragment_bytes);
Task reduce_scatter(Route route, Call call, Count fragment_bytes);

// scan.cpp: both scans. The groups must be runs of ranks.
Task scan(LevelState& levels, Call call);

// blocks.cpp: these collect short blocks at the leaders, so that few messages cross the network.
Task gather(LevelState& levels, Call call);
Task scatter(LevelState& levels, Call call);
Task allgather(LevelState& levels, Call call);
Task alltoall(LevelState& levels, Call call);

// uneven.cpp: the v and w forms of those four. Blocks of up to `room` bytes are padded to that, and longer
// ones go straight to their ranks.
Task move_uneven_blocks(LevelState& levels, Call call, Count room);
// Sets `room` on all ranks to the longest block of this call, or to 0 if few pairs of ranks have one.
Task survey_blocks(Route route, Call call, Count& room);

}  // namespace tessera::ml

// Collectives over several levels. Each goes up through the leaders, across the top, and down again.
#pragma once

#include "level_stack.hpp"

namespace tessera::ml {

// A hierarchy has at most three levels, so five stages. The tags after theirs are for ml's own messages.
inline constexpr int most_stages = 5;
inline constexpr int own_channel = most_stages * TESSERA_BCOL_TAGS;

// pipeline.cpp: these cut the data into fragments, and all levels work at once on successive ones.
Task barrier(LevelState& levels, Call call);
Task broadcast(LevelState& levels, Call call, Count fragment_bytes);
Task reduce(LevelState& levels, Call call, Count fragment_bytes);
Task allreduce(LevelState& levels, Call call, Buffer result, Count fragment_bytes);
Task reduce_scatter(LevelState& levels, Call call, Count fragment_bytes);

// blocks.cpp: these collect short blocks at the leaders, so that few messages cross the network.
Task gather(LevelState& levels, Call call);
Task scatter(LevelState& levels, Call call);
Task allgather(LevelState& levels, Call call);
Task alltoall(LevelState& levels, Call call);

}  // namespace tessera::ml

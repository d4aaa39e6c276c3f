// Allgathers. `own` may be this rank's block of `all`. Nothing is sent to a rank that is named as `complete`,
// since it has all the blocks already.
#pragma once

#include <tessera/algorithms/blocks.hpp>

namespace tessera::plugin {

// Everyone sends to everyone, in one round.
inline Task direct_allgather(Team team, Buffer own, Blocks all) {
  Transfers transfers;
  for (Rank distance = 1; distance < team.size(); ++distance)
    start_sending_block(team, transfers, own, team.ahead(distance));
  for (Rank distance = 1; distance < team.size(); ++distance)
    start_receiving_block(team, transfers, all[team.behind(distance)], team.behind(distance));
  co_await keep_block(own, all[team.rank()]);
  co_await all_of(transfers);
}

// In each step a rank passes on the block that it got in the step before.
inline Task ring_allgather(Team team, Buffer own, Blocks all, Rank complete = MPI_PROC_NULL) {
  co_await keep_block(own, all[team.rank()]);
  const Rank to = team.ahead(1) == complete ? MPI_PROC_NULL : team.ahead(1);
  const Rank from = team.rank() == complete ? MPI_PROC_NULL : team.behind(1);
  for (Rank step = 1; step < team.size(); ++step)
    co_await exchange_blocks(team, all[team.behind(step - 1)], to, all[team.behind(step)], from);
}

// For a power of two: partners at growing distances swap all that they have.
inline Task recursive_doubling_allgather(Team team, Buffer own, Parts all) {
  co_await keep_block(own, all[team.rank()]);
  for (Rank distance = 1; distance < team.size(); distance *= 2) {
    const Rank partner = team.rank() ^ distance;
    const Rank first = team.rank() & ~(distance - 1);
    co_await exchange_blocks(team, all.run(first, distance), partner, all.run(first ^ distance, distance),
                             partner);
  }
}

// Bruck's: a rank has the blocks from its own onwards, and doubles them with those of the rank just beyond.
// A run that wraps round travels as two messages, which spares the usual rotation at the end.
inline Task bruck_allgather(Team team, Buffer own, Parts all, Rank complete = MPI_PROC_NULL) {
  co_await keep_block(own, all[team.rank()]);
  Transfers transfers;
  for (Rank distance = 1; distance < team.size(); distance *= 2) {
    const Rank blocks = std::min(distance, team.size() - distance);
    if (const Rank to = team.behind(distance); to != complete) {
      const Rank unwrapped = std::min(blocks, team.size() - team.rank());
      start_sending_block(team, transfers, all.run(team.rank(), unwrapped), to);
      start_sending_block(team, transfers, all.run(0, blocks - unwrapped), to);
    }
    if (const Rank from = team.ahead(distance); team.rank() != complete) {
      const Rank unwrapped = std::min(blocks, team.size() - from);
      start_receiving_block(team, transfers, all.run(from, unwrapped), from);
      start_receiving_block(team, transfers, all.run(0, blocks - unwrapped), from);
    }
    co_await all_of(transfers);
  }
}

enum class Doubling { bruck, recursive };

// Either of the last two for blocks that may lie anywhere, by way of a packed copy.
inline Task packed_allgather(Team team, Buffer own, Blocks all, Doubling doubling) {
  const std::vector<Count> starts = all.packed_starts(team.size());
  const Scratch staging{starts.back()};
  const Parts packed = Parts::at(staging, starts);
  if (doubling == Doubling::bruck) {
    co_await bruck_allgather(team, own, packed);
  } else {
    co_await recursive_doubling_allgather(team, own, packed);
  }
  for (Rank rank = 0; rank < team.size(); ++rank) copy(packed[rank], all[rank]);
}

}  // namespace tessera::plugin

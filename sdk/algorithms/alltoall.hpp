// All-to-all exchanges.
#pragma once

#include <tessera/algorithms/blocks.hpp>

namespace tessera::plugin {

// Each block goes straight to its rank, with `window` sends and as many receives under way at a time.
inline Task linear_alltoall(Team team, Blocks outgoing, Blocks incoming, Rank window) {
  Transfers transfers;
  Rank first = 1;
  do {
    const Rank end = first + std::min(window, team.size() - first);
    for (Rank distance = first; distance < end; ++distance)
      start_sending_block(team, transfers, outgoing[team.ahead(distance)], team.ahead(distance));
    for (Rank distance = first; distance < end; ++distance)
      start_receiving_block(team, transfers, incoming[team.behind(distance)], team.behind(distance));
    if (first == 1) co_await keep_block(outgoing[team.rank()], incoming[team.rank()]);
    co_await all_of(transfers);
    first = end;
  } while (first < team.size());
}

// In step k a rank sends to the k-th ahead and receives from the k-th behind, so no link is shared.
inline Task pairwise_alltoall(Team team, Blocks outgoing, Blocks incoming) {
  return linear_alltoall(team, outgoing, incoming, 1);
}

// Bruck's, for equal blocks, which may be in place. A block that must go d ranks ahead makes one hop for each
// bit of d, and in round k all those with bit k travel together.
inline Task bruck_alltoall(Team team, Parts outgoing, Parts incoming) {
  const Count bytes = incoming[0].bytes();
  const Scratch all{bytes * team.size()};
  const Parts by_distance = Parts::of(all, team.size());
  for (Rank distance = 0; distance < team.size(); ++distance)
    co_await keep_block(outgoing[team.ahead(distance)], by_distance[distance]);

  const Scratch leaving{bytes * (team.size() / 2)};
  const Scratch arriving{leaving.count};
  for (Rank hop = 1; hop < team.size(); hop *= 2) {
    Count length = 0;
    for (Rank first = hop; first < team.size(); first += 2 * hop) {
      const Buffer run = by_distance.run(first, std::min(hop, team.size() - first));
      run.pack(0, run.count, leaving.data() + length);
      length += run.count;
    }
    co_await team.exchange(leaving.items(0, length), team.ahead(hop), arriving.items(0, length),
                           team.behind(hop));
    length = 0;
    for (Rank first = hop; first < team.size(); first += 2 * hop) {
      const Buffer run = by_distance.run(first, std::min(hop, team.size() - first));
      run.unpack(0, run.count, arriving.data() + length);
      length += run.count;
    }
  }
  for (Rank distance = 0; distance < team.size(); ++distance)
    incoming[team.behind(distance)].unpack(0, bytes, by_distance[distance].data());
}

// In place: in round r, the ranks whose sum is r swap their blocks. A rank starts as many rounds at once as
// it can stage in `window_bytes`. Ranks need not agree on that, since both ends of the earliest unfinished
// round have always started it.
inline Task swapping_alltoall(Team team, Blocks blocks, Count window_bytes) {
  const auto partner_in = [&](Rank round) { return (round - team.rank() + team.size()) % team.size(); };
  for (Rank first = 0, end = 0; first < team.size(); first = end) {
    Count bytes = blocks[partner_in(end++)].bytes();
    while (end < team.size() && bytes + blocks[partner_in(end)].bytes() <= window_bytes)
      bytes += blocks[partner_in(end++)].bytes();

    const Scratch staging{bytes};
    Transfers transfers;
    Count offset = 0;
    for (Rank round = first; round < end; ++round) {
      const Rank partner = partner_in(round);
      if (partner == team.rank()) continue;
      const Buffer outgoing = staging.items(offset, blocks[partner].bytes());
      offset += outgoing.count;
      blocks[partner].pack(0, outgoing.count, outgoing.data());
      start_sending_block(team, transfers, outgoing, partner);
      start_receiving_block(team, transfers, blocks[partner], partner);
    }
    co_await all_of(transfers);
  }
}

}  // namespace tessera::plugin

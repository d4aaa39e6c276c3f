// Barriers.
#pragma once

#include <tessera/algorithms/broadcast.hpp>

namespace tessera::plugin {

// After round k, each rank has heard from its radix^(k+1) - 1 predecessors. With the team's size as the
// radix, everyone tells everyone in one round.
inline Task dissemination_barrier(Team team, Rank radix) {
  const Buffer signal = Buffer::nothing();
  Transfers transfers;
  for (Count step = 1; step < team.size(); step *= radix) {
    const Count end = std::min<Count>(step * radix, team.size());
    for (Count distance = step; distance < end; distance += step)
      team.start_send(transfers, signal, team.ahead(static_cast<Rank>(distance)));
    for (Count distance = step; distance < end; distance += step)
      team.start_receive(transfers, signal, team.behind(static_cast<Rank>(distance)));
    co_await all_of(transfers);
  }
}

// Ends on the root once all ranks have begun it.
inline Task knomial_fan_in(Team team, Rank root, Rank radix) {
  const Buffer signal = Buffer::nothing();
  const KnomialTree tree{team, root, radix};
  Transfers transfers;
  tree.for_each_child([&](Rank child, Rank) { team.start_receive(transfers, signal, child); });
  co_await all_of(transfers);
  co_await team.send(signal, tree.parent());
}

// Up a tree and down again: twice the rounds of dissemination, but the fewest messages.
inline Task knomial_barrier(Team team, Rank radix) {
  co_await knomial_fan_in(team, 0, radix);
  co_await knomial_broadcast(team, Buffer::nothing(), 0, radix);
}

}  // namespace tessera::plugin

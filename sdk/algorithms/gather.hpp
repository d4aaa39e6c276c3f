// Gathers. Only the root's `all` is looked at.
#pragma once

#include <tessera/algorithms/blocks.hpp>
#include <tessera/algorithms/shapes.hpp>

namespace tessera::plugin {

// Each rank sends the root its block.
inline Task linear_gather(Team team, Buffer own, Blocks all, Rank root) {
  if (team.rank() != root) {
    co_await send_block(team, own, root);
    co_return;
  }
  Transfers transfers;
  for (Rank rank = 0; rank < team.size(); ++rank)
    if (rank != root) start_receiving_block(team, transfers, all[rank], rank);
  co_await keep_block(own, all[root]);
  co_await all_of(transfers);
}

// Of equal blocks: each rank collects those of its subtree, and sends them up as one message.
inline Task binomial_gather(Team team, Buffer own, Parts all, Rank root) {
  const KnomialTree tree{team, root, 2};
  const bool is_root = team.rank() == root;
  const Rank held = tree.size_of_group(team.rank(), tree.span());
  if (!is_root && held == 1) {
    co_await team.send(own, tree.parent());
    co_return;
  }
  const Scratch staging{is_root ? 0 : held * own.bytes()};
  const Parts subtree = is_root ? all : Parts::of(staging, held);
  const Rank first = is_root ? 0 : team.rank();
  Transfers transfers;
  tree.for_each_child([&](Rank child, Rank ranks) {
    team.start_receive(transfers, subtree.run(child - first, ranks), child);
  });
  co_await keep_block(own, subtree[team.rank() - first]);
  co_await all_of(transfers);
  co_await team.send(staging, tree.parent());
}

}  // namespace tessera::plugin

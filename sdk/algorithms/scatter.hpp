// Scatters. Only the root's `all` is looked at.
#pragma once

#include <tessera/algorithms/blocks.hpp>
#include <tessera/algorithms/shapes.hpp>

namespace tessera::plugin {

// The root sends each rank its block.
inline Task linear_scatter(Team team, Blocks all, Buffer own, Rank root) {
  if (team.rank() != root) {
    co_await receive_block(team, own, root);
    co_return;
  }
  Transfers transfers;
  for (Rank distance = 1; distance < team.size(); ++distance)
    start_sending_block(team, transfers, all[team.ahead(distance)], team.ahead(distance));
  co_await keep_block(all[root], own);
  co_await all_of(transfers);
}

// Of equal blocks: each rank gets those of its subtree, and hands on all but its own.
inline Task binomial_scatter(Team team, Parts all, Buffer own, Rank root) {
  const KnomialTree tree{team, root, 2};
  const bool is_root = team.rank() == root;
  const Rank held = tree.size_of_group(team.rank(), tree.span());
  if (!is_root && held == 1) {
    co_await team.receive(own, tree.parent());
    co_return;
  }
  const Scratch staging{is_root ? 0 : held * own.bytes()};
  const Parts subtree = is_root ? all : Parts::of(staging, held);
  const Rank first = is_root ? 0 : team.rank();
  co_await team.receive(staging, tree.parent());
  Transfers transfers;
  tree.for_each_child(
      [&](Rank child, Rank ranks) { team.start_send(transfers, subtree.run(child - first, ranks), child); });
  co_await keep_block(subtree[team.rank() - first], own);
  co_await all_of(transfers);
}

// The same, where every rank has room for all the parts and knows their sizes.
inline Task binomial_scatter_in_place(Team team, Parts parts, Rank root) {
  const KnomialTree tree{team, root, 2};
  if (team.rank() != root)
    co_await receive_block(team, parts.run(team.rank(), tree.size_of_group(team.rank(), tree.span())),
                           tree.parent());
  Transfers transfers;
  tree.for_each_child(
      [&](Rank child, Rank ranks) { start_sending_block(team, transfers, parts.run(child, ranks), child); });
  co_await all_of(transfers);
}

}  // namespace tessera::plugin

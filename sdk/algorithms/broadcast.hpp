// Broadcasts. None writes to the root's buffer.
#pragma once

#include <tessera/algorithms/allgather.hpp>
#include <tessera/algorithms/scatter.hpp>

namespace tessera::plugin {

// Each rank passes the whole message on to its children.
inline Task knomial_broadcast(Team team, Buffer buffer, Rank root, Rank radix) {
  const KnomialTree tree{team, root, radix};
  co_await team.receive(buffer, tree.parent());
  Transfers transfers;
  tree.for_each_child([&](Rank child, Rank) { team.start_send(transfers, buffer, child); });
  co_await all_of(transfers);
}

// Segments flow down a tree with `fanout` children to a rank, which is a chain if that is 1. A rank receives
// one segment while it sends the one before.
inline Task pipelined_broadcast(Team team, Buffer buffer, Rank root, Rank fanout, Count segment_bytes) {
  const Count place = team.behind(root);  // Counted from the root.
  const auto rank_at = [&](Count other) { return static_cast<Rank>((other + root) % team.size()); };
  const Rank parent = place == 0 ? MPI_PROC_NULL : rank_at((place - 1) / fanout);
  const Count first_child = place * fanout + 1;
  const Count end_of_children = std::min<Count>(first_child + fanout, team.size());

  const PackedForm packed{buffer};
  Transfers sends;
  for (Count offset = 0; offset < buffer.bytes(); offset += segment_bytes) {
    const Buffer segment = packed.bytes().items(offset, std::min(segment_bytes, buffer.bytes() - offset));
    if (place == 0) packed.load(offset, segment.count);
    co_await team.receive(segment, parent);
    co_await all_of(sends);
    for (Count child = first_child; child < end_of_children; ++child)
      team.start_send(sends, segment, rank_at(child));
    if (place != 0) packed.store(offset, segment.count);
  }
  co_await all_of(sends);
}

enum class Regathering { bruck, ring };

// Van de Geijn's: scatter the message, then allgather it. No rank sends more than twice its length.
inline Task scatter_allgather_broadcast(Team team, Buffer buffer, Rank root, Regathering regathering) {
  const PackedForm packed{buffer};
  const Parts parts = Parts::of(packed.bytes(), team.size());
  if (team.rank() == root) packed.load(0, buffer.bytes());
  co_await binomial_scatter_in_place(team, parts, root);
  if (regathering == Regathering::ring) {
    co_await ring_allgather(team, parts[team.rank()], parts, root);
  } else {
    co_await bruck_allgather(team, parts[team.rank()], parts, root);
  }
  if (team.rank() != root) packed.store(0, buffer.bytes());
}

}  // namespace tessera::plugin

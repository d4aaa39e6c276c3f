// The collectives that only move data: each block goes straight to where it is wanted.
#include "algorithms.hpp"

namespace tessera::basic {

using namespace plugin;

Task barrier(Team team) {
  if (team.rank() != 0) {
    co_await team.exchange(Buffer::nothing(), 0, Buffer::nothing(), 0);
    co_return;
  }
  for (Rank rank = 1; rank < team.size(); ++rank) co_await team.receive(Buffer::nothing(), rank);
  for (Rank rank = 1; rank < team.size(); ++rank) co_await team.send(Buffer::nothing(), rank);
}

Task broadcast(Team team, Buffer buffer, Rank root) {
  Transfers transfers;
  if (team.rank() == root) {
    for (Rank distance = 1; distance < team.size(); ++distance)
      team.start_send(transfers, buffer, team.ahead(distance));
  } else {
    team.start_receive(transfers, buffer, root);
  }
  co_await all_of(transfers);
}

Task gather(Call call) {
  const Team team = call.team();
  if (!call.is_root()) {
    co_await team.send(call.send(), call.root());
    co_return;
  }
  Transfers transfers;
  for (Rank rank = 0; rank < team.size(); ++rank)
    if (rank != team.rank()) team.start_receive(transfers, call.receive_block(rank), rank);
  co_await all_of(transfers);
  copy(call.send(), call.receive_block(team.rank()));
}

Task scatter(Call call) {
  const Team team = call.team();
  if (!call.is_root()) {
    co_await team.receive(call.receive(), call.root());
    co_return;
  }
  Transfers transfers;
  for (Rank rank = 0; rank < team.size(); ++rank)
    if (rank != team.rank()) team.start_send(transfers, call.send_block(rank), rank);
  co_await all_of(transfers);
  copy(call.send_block(team.rank()), call.receive());
}

Task allgather(Call call) {
  const Team team = call.team();
  for (Rank distance = 1; distance < team.size(); ++distance) {
    const Rank from = team.behind(distance);
    co_await team.exchange(call.send(), team.ahead(distance), call.receive_block(from), from);
  }
  copy(call.send(), call.receive_block(team.rank()));
}

Task alltoall(Call call) {
  const Team team = call.team();
  for (Rank distance = 1; distance < team.size(); ++distance) {
    const Rank to = team.ahead(distance);
    const Rank from = team.behind(distance);
    co_await team.exchange(call.send_block(to), to, call.receive_block(from), from);
  }
  copy(call.send_block(team.rank()), call.receive_block(team.rank()));
}

// In round r, the ranks whose sum is r swap their blocks.
Task alltoall_in_place(Call call) {
  const Team team = call.team();
  for (Rank round = 0; round < team.size(); ++round) {
    const Rank partner = (round - team.rank() + team.size()) % team.size();
    if (partner == team.rank()) continue;
    const Buffer block = call.receive_block(partner);
    const Scratch outgoing{block.bytes()};
    copy(block, outgoing);
    co_await team.exchange(outgoing, partner, block, partner);
  }
}

// On a grid the two neighbours in a dimension may be one rank, so each direction has a channel of its own.
Task neighbor_exchange(Call call) {
  const Team team = call.team();
  const tessera_neighbors& neighbors = *call.raw().neighbors;
  const int direction_bit = neighbors.cartesian != 0 ? 1 : 0;
  const bool same_for_all = call.operation() == TESSERA_NEIGHBOR_ALLGATHER;
  Transfers transfers;
  for (int index = 0; index < neighbors.source_count; ++index)
    team.on_channel(~index & direction_bit)
        .start_receive(transfers, call.receive_block(index), neighbors.sources[index]);
  for (int index = 0; index < neighbors.destination_count; ++index) {
    const Buffer block = same_for_all ? call.send() : call.send_block(index);
    team.on_channel(index & direction_bit).start_send(transfers, block, neighbors.destinations[index]);
  }
  co_await all_of(transfers);
}

}  // namespace tessera::basic

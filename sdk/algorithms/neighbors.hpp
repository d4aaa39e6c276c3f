// The collectives of a virtual topology.
#pragma once

#include <tessera/coll.hpp>

namespace tessera::plugin {

// On a grid the two neighbours in a dimension may be one rank, so each direction has a channel of its own.
inline Task neighbor_exchange(Call call) {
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

}  // namespace tessera::plugin

#include "bindings/c/neighbor_adapters.hpp"

#include "bindings/c/topology_adapters.hpp"

namespace tessera::collective {
namespace {

// A rank without neighbours in a direction needs no buffer for it.
Buffer checked_if_used(const LateBuffer& blocks, int neighbors) {
  return neighbors == 0 && !blocks.is_in_place() ? Buffer::of_bytes(nullptr, 0) : blocks.checked();
}

void send_to_neighbors(Collective& collective, const LateBuffer& blocks) {
  collective.set_send(checked_if_used(blocks, collective.neighbors->destination_count));
}
void send_to_neighbors(Collective& collective, const LateBlocks& blocks) {
  collective.set_send_blocks(blocks.checked(collective.neighbors->destination_count));
}

void receive_from_neighbors(Collective& collective, const LateBuffer& blocks) {
  collective.set_receive(checked_if_used(blocks, collective.neighbors->source_count));
}
void receive_from_neighbors(Collective& collective, const LateBlocks& blocks) {
  collective.set_receive_blocks(blocks.checked(collective.neighbors->source_count));
}

}  // namespace

template <class Outgoing, class Incoming>
Collective among_neighbors(tessera_coll_operation operation, const Outgoing& outgoing,
                           const Incoming& incoming, Communicator& communicator) {
  const VirtualTopology& topology = neighborhood_of(communicator);
  Collective collective{operation, communicator};
  collective.set_neighbors(topology.sources(), topology.destinations(), topology.kind() == MPI_CART);
  send_to_neighbors(collective, outgoing);
  receive_from_neighbors(collective, incoming);
  return collective;
}

template Collective among_neighbors(tessera_coll_operation, const LateBuffer&, const LateBuffer&,
                                    Communicator&);
template Collective among_neighbors(tessera_coll_operation, const LateBuffer&, const LateBlocks&,
                                    Communicator&);
template Collective among_neighbors(tessera_coll_operation, const LateBlocks&, const LateBlocks&,
                                    Communicator&);

int destination_count(const Communicator& communicator) {
  return static_cast<int>(neighborhood_of(communicator).destinations().size());
}

}  // namespace tessera::collective

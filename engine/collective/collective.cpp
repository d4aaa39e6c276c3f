#include "engine/collective/collective.hpp"

namespace tessera {

Collective::Lists& Collective::lists() {
  if (!lists_) lists_ = std::make_unique_for_overwrite<Lists>();
  return *lists_;
}

const tessera_buffer* Collective::keep(std::vector<tessera_buffer> blocks,
                                       std::vector<tessera_buffer>& list) {
  list = std::move(blocks);
  list.reserve(1);  // So that even an empty list has an address.
  std::vector<Ref<const Datatype>>& types = lists().types;
  for (const tessera_buffer& block : list) {
    const Datatype& type = Datatype::from(*block.type);
    if (!type.is_predefined() && (types.empty() || types.back().get() != &type)) types.emplace_back(type);
  }
  return list.data();
}

void Collective::set_neighbors(std::vector<int> sources, std::vector<int> destinations, bool cartesian) {
  Lists& kept = lists();
  kept.sources = std::move(sources);
  kept.destinations = std::move(destinations);
  kept.neighbors = {.source_count = static_cast<int>(kept.sources.size()),
                    .destination_count = static_cast<int>(kept.destinations.size()),
                    .sources = kept.sources.data(),
                    .destinations = kept.destinations.data(),
                    .cartesian = cartesian};
  neighbors = &kept.neighbors;
}

int Collective::blocks_to_send() const {
  if (operation == TESSERA_NEIGHBOR_ALLTOALL) return neighbors->destination_count;
  const bool has_one_for_each =
      is_scatter() || operation == TESSERA_ALLTOALL || operation == TESSERA_ALLTOALLV;
  return has_one_for_each ? communicator_->peers().size() : 1;
}

int Collective::blocks_to_receive() const {
  if (neighbors != nullptr) return neighbors->source_count;
  const bool has_one_for_each =
      !is_scatter() && operation >= TESSERA_GATHER && operation <= TESSERA_ALLTOALLV;
  return has_one_for_each ? communicator_->peers().size() : 1;
}

Collective broadcast_of(Communicator& communicator, const Buffer& buffer, Rank root) {
  Collective broadcast{TESSERA_BCAST, communicator};
  broadcast.root = root;
  broadcast.set_send(buffer);
  broadcast.set_receive(buffer);
  return broadcast;
}

Collective allgather_of(Communicator& communicator, const Buffer& own, const Buffer& first_block) {
  Collective allgather{TESSERA_ALLGATHER, communicator};
  allgather.set_send(own);
  allgather.set_receive(first_block);
  return allgather;
}

Collective sum_of(Communicator& communicator, std::span<Count> values) {
  Collective sum{TESSERA_ALLREDUCE, communicator};
  const Buffer buffer{values.data(), std::ssize(values), &predefined_datatype(MPI_INT64_T)};
  sum.flags |= TESSERA_COLL_IN_PLACE;
  sum.set_send(buffer);
  sum.set_receive(buffer);
  sum.set_operator(predefined_operator(MPI_SUM));
  return sum;
}

}  // namespace tessera

#include "engine/topology/virtual_topology.hpp"

#include "engine/comm/create.hpp"

namespace tessera {

Ref<Communicator> first_ranks_of(Communicator& parent, int size) {
  const ContextId context = take_contexts(parent, 1).take();
  if (parent.rank >= size) return nullptr;
  if (size == parent.size) {
    Ref<Communicator> all = derive_apart(parent, parent.group(), context);
    all->collectives = parent.collectives.for_same_team();
    return all;
  }
  return derive_apart(parent, subgroup_where(parent.group(), [&](Rank rank) { return rank < size; }),
                      context);
}

}  // namespace tessera

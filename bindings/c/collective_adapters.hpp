// Turns the arguments of each collective into a Collective: checks those that are significant on this rank,
// and resolves MPI_IN_PLACE.
#pragma once

#include "bindings/arguments/late_arguments.hpp"
#include "bindings/arguments/p2p_arguments.hpp"
#include "engine/collective/collective.hpp"
#include "info/info.hpp"

namespace tessera {

inline Rank checked_root(const char* name, Rank root, const Communicator& communicator) {
  const bool in_own_group = communicator.is_inter() && (root == MPI_ROOT || root == MPI_PROC_NULL);
  if (!is_peer(root, communicator) && !in_own_group) reject_rank(name, root, communicator, MPI_ERR_ROOT);
  return root;
}

namespace collective {

// On an intercommunicator, the ranks of the root's group pass MPI_ROOT or MPI_PROC_NULL, and contribute no
// block.
inline bool takes_part(Rank root) { return root >= 0; }

Collective broadcast(const LateBuffer& buffer, Rank root, Communicator& communicator);

// `Blocks` is LateBuffer where all ranks' blocks are equal, and otherwise LateBlocks.
template <class Blocks>
Collective gather(const LateBuffer& own, const Blocks& all, Rank root, Communicator& communicator);
template <class Blocks>
Collective scatter(const Blocks& all, const LateBuffer& own, Rank root, Communicator& communicator);
template <class Blocks>
Collective allgather(const LateBuffer& own, const Blocks& all, Communicator& communicator);
template <class Blocks>
Collective alltoall(const Blocks& outgoing, const Blocks& incoming, Communicator& communicator);

Collective reduce(const LateBuffer& input, const LateBuffer& result, MPI_Op op, Rank root,
                  Communicator& communicator);
// Allreduce and the scans.
Collective reduce_for_all(tessera_coll_operation operation, const LateBuffer& input, const LateBuffer& result,
                          const Operator& op, Communicator& communicator);
Collective reduce_scatter(const LateBuffer& input, const LateBuffer& result, const Operator& op,
                          Communicator& communicator);
Collective reduce_scatter(const void* input, void* result, const LateNumbers& counts, const Datatype& type,
                          const Operator& op, Communicator& communicator);

}  // namespace collective
}  // namespace tessera

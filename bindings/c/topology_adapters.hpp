// Checks of the arguments that describe virtual topologies, and the answers to queries about them.
#pragma once

#include "bindings/arguments/p2p_arguments.hpp"
#include "engine/topology/cartesian.hpp"
#include "engine/topology/distributed_graph.hpp"
#include "engine/topology/graph.hpp"

namespace tessera {

[[noreturn, gnu::cold]] void reject_topology(const Communicator& communicator, int wanted_kind);

template <class Topology>
const Topology& topology_of(const Communicator& communicator) {
  if (!communicator.topology || communicator.topology->kind() != Topology::own_kind)
    reject_topology(communicator, Topology::own_kind);
  return static_cast<const Topology&>(*communicator.topology);
}

// The communicator's topology, which may be of any kind.
const VirtualTopology& neighborhood_of(const Communicator& communicator);

// The user's array for one number per dimension, whose length is the parameter maxdims.
std::span<int> room_for_dimensions(const char* name, int* array, int length, const Cartesian& grid);

// Fills the user's array, or as much of it as there are numbers for.
void copy_what_fits(std::span<const int> numbers, const char* name, int* array, int length);
// The same, unless the array is MPI_UNWEIGHTED.
void copy_weights(std::span<const int> weights, const char* name, int* array, int length);

// An array of weights, which may be MPI_UNWEIGHTED or MPI_WEIGHTS_EMPTY.
struct Weights {
  const char* name;
  const int* values;

  bool are_given() const { return values != MPI_UNWEIGHTED; }
  int checked_at(std::size_t index) const;
};

Ref<Communicator> checked_adjacent_graph(Communicator& parent, std::span<const int> sources,
                                         const Weights& source_weights, std::span<const int> destinations,
                                         const Weights& destination_weights);

std::vector<Edge> checked_edges(const Communicator& parent, std::span<const int> sources,
                                std::span<const int> degrees, const int* destinations,
                                const Weights& weights);

}  // namespace tessera

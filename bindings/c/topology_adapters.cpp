#include "bindings/c/topology_adapters.hpp"

#include <algorithm>

namespace tessera {
namespace {

const char* words_for(int kind) {
  switch (kind) {
    case MPI_CART:
      return "a Cartesian topology";
    case MPI_GRAPH:
      return "a graph topology";
    case MPI_DIST_GRAPH:
      return "a distributed graph topology";
    default:
      return "no topology";
  }
}

Rank checked_rank_at(const char* name, const int* ranks, std::size_t index, const Communicator& parent) {
  const Rank rank = (&checked_pointer(name, ranks))[index];
  if (!is_peer(rank, parent))
    reject_rank(fmt::format("{}[{}]", name, index).c_str(), rank, parent, MPI_ERR_RANK);
  return rank;
}

// MPI_PROC_NULL is a neighbour like any other here, as it is on the edge of a grid.
Adjacency checked_adjacency(const char* name, std::span<const int> ranks, const Weights& weights,
                            const Communicator& parent) {
  Adjacency adjacency{{ranks.begin(), ranks.end()}, {}};
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    if (ranks[index] != MPI_PROC_NULL) checked_rank_at(name, ranks.data(), index, parent);
    if (weights.are_given()) adjacency.weights.push_back(weights.checked_at(index));
  }
  return adjacency;
}

}  // namespace

void reject_topology(const Communicator& communicator, int wanted_kind) {
  fail(MPI_ERR_TOPOLOGY, "comm is {} with {}, but this call needs one with {}", communicator.describe(),
       words_for(communicator.topology ? communicator.topology->kind() : MPI_UNDEFINED),
       words_for(wanted_kind));
}

const VirtualTopology& neighborhood_of(const Communicator& communicator) {
  if (!communicator.topology) {
    fail(MPI_ERR_TOPOLOGY,
         "comm is {}, which has no topology and so no neighbours; make one with MPI_Cart_create or "
         "MPI_Dist_graph_create_adjacent",
         communicator.describe());
  }
  return *communicator.topology;
}

std::span<int> room_for_dimensions(const char* name, int* array, int length, const Cartesian& grid) {
  if (length < grid.dimension_count())
    fail(MPI_ERR_ARG, "maxdims is {}, but the grid has {} dimensions", length, grid.dimension_count());
  return checked_array(name, array, grid.dimension_count());
}

void copy_what_fits(std::span<const int> numbers, const char* name, int* array, int length) {
  const std::span<int> room = checked_array(name, array, std::min<Count>(length, std::ssize(numbers)));
  std::copy_n(numbers.begin(), room.size(), room.begin());
}

void copy_weights(std::span<const int> weights, const char* name, int* array, int length) {
  if (array == MPI_UNWEIGHTED || weights.empty() || length == 0) return;
  if (array == MPI_WEIGHTS_EMPTY) fail(MPI_ERR_ARG, "{} is MPI_WEIGHTS_EMPTY, but there are edges", name);
  copy_what_fits(weights, name, array, length);
}

int Weights::checked_at(std::size_t index) const {
  if (values == nullptr)
    fail(MPI_ERR_ARG, "{} is NULL; pass MPI_UNWEIGHTED for a graph without weights", name);
  if (values == MPI_WEIGHTS_EMPTY) fail(MPI_ERR_ARG, "{} is MPI_WEIGHTS_EMPTY, but there are edges", name);
  if (values[index] < 0)
    reject_negative(fmt::format("{}[{}]", name, index).c_str(), values[index], MPI_ERR_ARG);
  return values[index];
}

// Programs pass anything for the weights of no edges, so only a direction with edges tells whether the graph
// is weighted.
Ref<Communicator> checked_adjacent_graph(Communicator& parent, std::span<const int> sources,
                                         const Weights& source_weights, std::span<const int> destinations,
                                         const Weights& destination_weights) {
  const bool both_given = source_weights.are_given() && destination_weights.are_given();
  const bool weighted = both_given || (source_weights.are_given() && !sources.empty()) ||
                        (destination_weights.are_given() && !destinations.empty());
  if (weighted && !both_given && !sources.empty() && !destinations.empty()) {
    fail(MPI_ERR_ARG, "only {} is MPI_UNWEIGHTED; pass it for both arrays of weights or for neither",
         (source_weights.are_given() ? destination_weights : source_weights).name);
  }
  Adjacency incoming = checked_adjacency("sources", sources, source_weights, parent);
  Adjacency outgoing = checked_adjacency("destinations", destinations, destination_weights, parent);
  return create_adjacent_graph(parent, std::move(incoming), std::move(outgoing), weighted);
}

std::vector<Edge> checked_edges(const Communicator& parent, std::span<const int> sources,
                                std::span<const int> degrees, const int* destinations,
                                const Weights& weights) {
  std::vector<Edge> edges;
  for (std::size_t node = 0; node < sources.size(); ++node) {
    const Rank source = checked_rank_at("sources", sources.data(), node, parent);
    if (degrees[node] < 0)
      reject_negative(fmt::format("degrees[{}]", node).c_str(), degrees[node], MPI_ERR_ARG);
    for (int edge = 0; edge < degrees[node]; ++edge) {
      const std::size_t index = edges.size();
      edges.push_back({source, checked_rank_at("destinations", destinations, index, parent),
                       weights.are_given() ? weights.checked_at(index) : 1});
    }
  }
  return edges;
}

}  // namespace tessera

// The distributed graph topology, of which each rank knows only its own edges.
#pragma once

#include <span>

#include "engine/topology/virtual_topology.hpp"

namespace tessera {

// The other ends of a rank's edges in one direction.
struct Adjacency {
  std::vector<int> ranks;
  std::vector<int> weights;  // Empty in a graph without weights.
};

struct Edge {
  Rank source;
  Rank destination;
  int weight;
};

class DistributedGraph : public VirtualTopology {
 public:
  static constexpr int own_kind = MPI_DIST_GRAPH;

  DistributedGraph(Adjacency incoming, Adjacency outgoing, bool weighted);

  bool is_weighted() const { return weighted_; }
  const std::vector<int>& source_weights() const { return source_weights_; }
  const std::vector<int>& destination_weights() const { return destination_weights_; }

 private:
  std::vector<int> source_weights_;
  std::vector<int> destination_weights_;
  bool weighted_;
};

// Each rank gives its own edges.
Ref<Communicator> create_adjacent_graph(Communicator& parent, Adjacency incoming, Adjacency outgoing,
                                        bool weighted);

// Any rank may give any edge. Both ends list their edges by the rank that gave them, and then in its order.
Ref<Communicator> create_distributed_graph(Communicator& parent, std::span<const Edge> edges, bool weighted);

}  // namespace tessera

// The graph topology, which every rank knows in full.
#pragma once

#include <span>

#include "engine/topology/virtual_topology.hpp"

namespace tessera {

class Graph : public VirtualTopology {
 public:
  static constexpr int own_kind = MPI_GRAPH;

  // A node's neighbours lie in `edges` from the previous node's end up to its own.
  Graph(std::span<const int> ends, std::span<const int> edges, Rank own_rank);

  const std::vector<int>& ends() const { return ends_; }
  const std::vector<int>& edges() const { return edges_; }
  std::span<const int> neighbors_of(int node) const;

 private:
  std::vector<int> ends_;
  std::vector<int> edges_;
};

// Errors name the parameters of MPI_Graph_create. `edges` is as long as the last end says.
void check_graph(const Communicator& parent, std::span<const int> ends, const int* edges);
Ref<Communicator> create_graph(Communicator& parent, std::span<const int> ends, const int* edges);

}  // namespace tessera

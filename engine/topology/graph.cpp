#include "engine/topology/graph.hpp"

namespace tessera {

Graph::Graph(std::span<const int> ends, std::span<const int> edges, Rank own_rank)
    : VirtualTopology{own_kind}, ends_(ends.begin(), ends.end()), edges_(edges.begin(), edges.end()) {
  const std::span<const int> own = neighbors_of(own_rank);
  set_neighbors({own.begin(), own.end()}, {own.begin(), own.end()});
}

std::span<const int> Graph::neighbors_of(int node) const {
  return {edges_.begin() + (node == 0 ? 0 : ends_[node - 1]), edges_.begin() + ends_[node]};
}

void check_graph(const Communicator& parent, std::span<const int> ends, const int* edges) {
  const auto nodes = static_cast<int>(ends.size());
  if (nodes > parent.size) {
    fail(MPI_ERR_ARG, "nnodes is {}, but {} has only {} rank{}", nodes, parent.describe(), parent.size,
         parent.size == 1 ? "" : "s");
  }
  int edge_count = 0;
  for (int node = 0; node < nodes; ++node) {
    if (ends[node] < edge_count) {
      fail(MPI_ERR_ARG, "index[{}] is {}, but must be at least {}: it counts the edges of all nodes so far",
           node, ends[node], edge_count);
    }
    edge_count = ends[node];
  }
  if (edges == nullptr && edge_count > 0) fail(MPI_ERR_ARG, "edges is NULL");
  for (int edge = 0; edge < edge_count; ++edge) {
    if (edges[edge] < 0 || edges[edge] >= nodes)
      fail(MPI_ERR_ARG, "edges[{}] is {}, but the graph's nodes are 0 to {}", edge, edges[edge], nodes - 1);
  }
}

Ref<Communicator> create_graph(Communicator& parent, std::span<const int> ends, const int* edges) {
  check_graph(parent, ends, edges);
  Ref<Communicator> graph = first_ranks_of(parent, static_cast<int>(ends.size()));
  if (graph)
    graph->topology = std::make_shared<Graph>(ends, std::span{edges, edges + ends.back()}, graph->rank);
  return graph;
}

}  // namespace tessera

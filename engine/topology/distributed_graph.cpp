#include "engine/topology/distributed_graph.hpp"

#include <map>

#include "engine/agreement/creation.hpp"
#include "engine/collective/collective.hpp"
#include "engine/messaging/send.hpp"
#include "engine/p2p/probe.hpp"

namespace tessera {
namespace {

using EdgesByRank = std::map<Rank, std::vector<Edge>>;

// Differs from every other bootstrap tag, as a fast rank may begin other set-up while others still probe.
constexpr Tag edge_tag{-101};

Buffer bytes_of(const std::vector<Edge>& edges) {
  return Buffer::of_bytes(edges.data(), static_cast<Count>(edges.size() * sizeof(Edge)));
}

EdgesByRank by_end(std::span<const Edge> edges) {
  EdgesByRank concerned;
  for (const Edge& edge : edges) {
    concerned[edge.source].push_back(edge);
    if (edge.destination != edge.source) concerned[edge.destination].push_back(edge);
  }
  return concerned;
}

// Sends each list of edges to its rank, and returns the lists received, by sender. No rank knows how many
// will come, so each enters a barrier once its own sends have been received, and probes until the barrier
// ends (Hoefler's NBX).
EdgesByRank deliver(Communicator& communicator, const EdgesByRank& outgoing) {
  std::vector<Ref<Request>> sends;
  for (const auto& [rank, edges] : outgoing) {
    // From a copy, since a failure can end the call while the send is under way.
    sends.push_back(start_send_of_copy(bytes_of(edges), {communicator, rank, edge_tag, Traffic::bootstrap},
                                       SendMode::synchronous));
  }

  EdgesByRank incoming;
  const Selector anyone{communicator, MPI_ANY_SOURCE, edge_tag, Traffic::bootstrap};
  const auto listen_until_complete = [&](const Request& request) {
    const auto step = [&] {
      if (anyone.find_unexpected() == nullptr) return request.is_complete() ? Step::done : Step::waiting;
      const Ref<Message> message = probe_and_claim(anyone, MPI_STATUS_IGNORE, WaitMode::wait);
      std::vector<Edge>& edges = incoming[message->envelope.source];
      edges.resize(message->bytes / sizeof(Edge));
      complete(*start_receive(bytes_of(edges), *message));
      return Step::advanced;
    };
    wait_stepping(step, [&] { return "for the other ranks' edges on " + communicator.describe(); });
    complete(request);
  };
  for (const Ref<Request>& send : sends) listen_until_complete(*send);
  listen_until_complete(*start_nonblocking(Collective{TESSERA_BARRIER, communicator}));
  return incoming;
}

}  // namespace

DistributedGraph::DistributedGraph(Adjacency incoming, Adjacency outgoing, bool weighted)
    : VirtualTopology{own_kind},
      source_weights_{std::move(incoming.weights)},
      destination_weights_{std::move(outgoing.weights)},
      weighted_{weighted} {
  set_neighbors(std::move(incoming.ranks), std::move(outgoing.ranks));
}

Ref<Communicator> create_adjacent_graph(Communicator& parent, Adjacency incoming, Adjacency outgoing,
                                        bool weighted) {
  Ref<Communicator> graph = first_ranks_of(parent, parent.size);
  graph->topology = std::make_shared<DistributedGraph>(std::move(incoming), std::move(outgoing), weighted);
  return graph;
}

Ref<Communicator> create_distributed_graph(Communicator& parent, std::span<const Edge> edges, bool weighted) {
  Ref<Communicator> graph = first_ranks_of(parent, parent.size);
  Adjacency incoming;
  Adjacency outgoing;
  const auto add = [weighted](Adjacency& adjacency, Rank other_end, int weight) {
    adjacency.ranks.push_back(other_end);
    if (weighted) adjacency.weights.push_back(weight);
  };
  EdgesByRank delivered;
  Creation{.parent = &parent}.run(*graph, [&] { delivered = deliver(*graph, by_end(edges)); });
  for (const auto& [giver, given] : delivered) {
    for (const Edge& edge : given) {
      if (edge.destination == graph->rank) add(incoming, edge.source, edge.weight);
      if (edge.source == graph->rank) add(outgoing, edge.destination, edge.weight);
    }
  }
  graph->topology = std::make_shared<DistributedGraph>(std::move(incoming), std::move(outgoing), weighted);
  return graph;
}

}  // namespace tessera

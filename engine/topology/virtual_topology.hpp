// What the three kinds of virtual topology share. None reorders ranks, which the standard leaves optional.
#pragma once

#include <memory>
#include <vector>

#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

// One rank's view of a topology. It never changes, so a communicator's duplicates share it.
class VirtualTopology {
 public:
  virtual ~VirtualTopology() = default;

  // MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH.
  int kind() const { return kind_; }

  // In the order of a neighbourhood collective's blocks.
  const std::vector<int>& sources() const { return sources_; }
  const std::vector<int>& destinations() const { return destinations_; }

 protected:
  explicit VirtualTopology(int kind) : kind_{kind} {}

  void set_neighbors(std::vector<int> sources, std::vector<int> destinations) {
    sources_ = std::move(sources);
    destinations_ = std::move(destinations);
  }

 private:
  int kind_;
  std::vector<int> sources_;
  std::vector<int> destinations_;
};

// The caller's rank in a topology of the parent's first `size` ranks, or MPI_UNDEFINED.
inline Rank rank_among_first(const Communicator& parent, int size) {
  return parent.rank < size ? parent.rank : MPI_UNDEFINED;
}

// A communicator of the parent's first `size` ranks, and null for the others. Collective.
Ref<Communicator> first_ranks_of(Communicator& parent, int size);

}  // namespace tessera

// Grids and tori, whose ranks are numbered in row-major order. Errors name the parameters of the MPI_Cart
// calls.
#pragma once

#include <span>

#include "engine/topology/virtual_topology.hpp"

namespace tessera {

class Cartesian : public VirtualTopology {
 public:
  static constexpr int own_kind = MPI_CART;

  struct Dimension {
    int length;
    bool periodic;
    int stride = 0;  // Between the ranks of neighbours; the constructor sets it.
  };

  Cartesian(std::vector<Dimension> dimensions, Rank own_rank);

  int dimension_count() const { return static_cast<int>(dimensions_.size()); }
  const std::vector<Dimension>& dimensions() const { return dimensions_; }

  int coordinate(Rank rank, int dimension) const {
    return rank / dimensions_[dimension].stride % dimensions_[dimension].length;
  }

  // Coordinates wrap around in periodic dimensions.
  Rank rank_at(std::span<const int> coordinates) const;

  // The rank that far from the caller, or MPI_PROC_NULL beyond an edge.
  Rank shifted(int direction, std::int64_t distance) const;

 private:
  std::vector<Dimension> dimensions_;
  Rank own_rank_;
};

// How many of the parent's ranks a grid takes. Without dimensions that is one.
int grid_size(const Communicator& parent, std::span<const int> lengths);

Ref<Communicator> create_cartesian(Communicator& parent, std::span<const int> lengths,
                                   std::span<const int> periodic);

// The caller's slice of the parent's grid, along the dimensions that are kept.
Ref<Communicator> create_subgrid(Communicator& parent, const Cartesian& grid, std::span<const int> kept);

}  // namespace tessera

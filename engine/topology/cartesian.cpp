#include "engine/topology/cartesian.hpp"

#include <fmt/ranges.h>

#include "engine/comm/create.hpp"

namespace tessera {
namespace {

int wrapped(std::int64_t coordinate, int length) {
  return static_cast<int>((coordinate % length + length) % length);
}

bool reaches(const Cartesian::Dimension& dimension, std::int64_t coordinate) {
  return dimension.periodic || (coordinate >= 0 && coordinate < dimension.length);
}

// Replaces each rank by the whole line of ranks that begins there.
std::vector<int> swept_along(const Cartesian::Dimension& dimension, const std::vector<int>& ranks) {
  std::vector<int> swept;
  swept.reserve(ranks.size() * dimension.length);
  for (const Rank rank : ranks)
    for (int step = 0; step < dimension.length; ++step) swept.push_back(rank + step * dimension.stride);
  return swept;
}

}  // namespace

Cartesian::Cartesian(std::vector<Dimension> dimensions, Rank own_rank)
    : VirtualTopology{own_kind}, dimensions_{std::move(dimensions)}, own_rank_{own_rank} {
  int stride = 1;
  for (int index = dimension_count() - 1; index >= 0; --index) {
    dimensions_[index].stride = stride;
    stride *= dimensions_[index].length;
  }
  std::vector<int> neighbors;
  for (int direction = 0; direction < dimension_count(); ++direction) {
    neighbors.push_back(shifted(direction, -1));
    neighbors.push_back(shifted(direction, +1));
  }
  set_neighbors(neighbors, neighbors);
}

Rank Cartesian::rank_at(std::span<const int> coordinates) const {
  int rank = 0;
  for (int index = 0; index < dimension_count(); ++index) {
    const Dimension& dimension = dimensions_[index];
    if (!reaches(dimension, coordinates[index])) {
      fail(MPI_ERR_ARG, "coords[{}] is {}, but that dimension runs from 0 to {} and is not periodic", index,
           coordinates[index], dimension.length - 1);
    }
    rank += wrapped(coordinates[index], dimension.length) * dimension.stride;
  }
  return rank;
}

Rank Cartesian::shifted(int direction, std::int64_t distance) const {
  if (direction < 0 || direction >= dimension_count()) {
    fail(MPI_ERR_ARG, "direction is {}, but the grid has {} dimension{}, counted from 0", direction,
         dimension_count(), dimension_count() == 1 ? "" : "s");
  }
  const Dimension& dimension = dimensions_[direction];
  const int own = coordinate(own_rank_, direction);
  if (!reaches(dimension, own + distance)) return MPI_PROC_NULL;
  return own_rank_ + (wrapped(own + distance, dimension.length) - own) * dimension.stride;
}

int grid_size(const Communicator& parent, std::span<const int> lengths) {
  std::int64_t size = 1;
  for (std::size_t index = 0; index < lengths.size(); ++index) {
    if (lengths[index] <= 0) {
      fail(MPI_ERR_DIMS, "dims[{}] is {}, but must be positive; MPI_Dims_create can choose it", index,
           lengths[index]);
    }
    size *= lengths[index];
    if (size > parent.size) {
      fail(MPI_ERR_ARG, "dims is {}, but {} has only {} rank{}", fmt::join(lengths, " x "), parent.describe(),
           parent.size, parent.size == 1 ? "" : "s");
    }
  }
  return static_cast<int>(size);
}

Ref<Communicator> create_cartesian(Communicator& parent, std::span<const int> lengths,
                                   std::span<const int> periodic) {
  Ref<Communicator> grid = first_ranks_of(parent, grid_size(parent, lengths));
  if (!grid) return nullptr;
  std::vector<Cartesian::Dimension> dimensions;
  dimensions.reserve(lengths.size());
  for (std::size_t index = 0; index < lengths.size(); ++index)
    dimensions.push_back({lengths[index], periodic[index] != 0});
  grid->topology = std::make_shared<Cartesian>(std::move(dimensions), grid->rank);
  return grid;
}

// Each rank can work out its slice alone. The slices share one context id, since no message passes between
// them.
Ref<Communicator> create_subgrid(Communicator& parent, const Cartesian& grid, std::span<const int> kept) {
  std::vector<Cartesian::Dimension> dimensions;
  std::vector<int> offsets{0};
  int corner = parent.rank;
  for (int index = 0; index < grid.dimension_count(); ++index) {
    if (kept[index] == 0) continue;
    dimensions.push_back(grid.dimensions()[index]);
    corner -= grid.coordinate(parent.rank, index) * dimensions.back().stride;
    offsets = swept_along(dimensions.back(), offsets);
  }
  std::vector<Process> processes;
  processes.reserve(offsets.size());
  for (const int offset : offsets) processes.push_back(parent.group().process(corner + offset));

  Ref<Communicator> slice = derive_apart(parent, make_group(std::move(processes), parent.group().session()),
                                         take_contexts(parent, 1).take());
  slice->topology = std::make_shared<Cartesian>(std::move(dimensions), slice->rank);
  return slice;
}

}  // namespace tessera

// Subarrays and distributed arrays.
#include <algorithm>

#include "engine/objects/datatype/arithmetic.hpp"
#include "engine/objects/datatype/constructors.hpp"
#include "engine/objects/datatype/escaped_block_length.hpp"

namespace tessera {
namespace {

void check_shape(const char* name, const ArrayShape& sizes, int order) {
  if (sizes.empty()) fail(MPI_ERR_DIMS, "ndims is 0, but must be positive");
  if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
    fail(MPI_ERR_ARG, "order is {}, but must be MPI_ORDER_C or MPI_ORDER_FORTRAN", order);
  for (std::size_t dimension = 0; dimension < sizes.size(); ++dimension)
    if (sizes[dimension] < 1)
      fail(MPI_ERR_ARG, "{}[{}] is {}, but must be positive", name, dimension, sizes[dimension]);
}

// Nests the dimensions, fastest first. Each is a type that spans a whole row of the array, and
// select(dimension, inner) gives the blocks that the row holds.
template <class Selector>
Ref<Datatype> nest_dimensions(const ArrayShape& sizes, int order, Origin origin, Selector select) {
  Ref<const Datatype> inner = origin.old_type;
  for (std::size_t level = 0;; ++level) {
    const std::size_t dimension = order == MPI_ORDER_FORTRAN ? level : sizes.size() - 1 - level;
    const Bounds row{0, checked_product(sizes[dimension], inner->extent)};
    if (level + 1 == sizes.size()) return make<Datatype>(select(dimension, *inner), std::move(origin), row);
    inner = make<Datatype>(select(dimension, *inner), Origin{MPI_COMBINER_STRUCT}, row);
  }
}

void check_subarray(const Subarray& array) {
  check_shape("array_of_sizes", array.sizes, array.order);
  for (std::size_t dimension = 0; dimension < array.sizes.size(); ++dimension) {
    const Count size = array.sizes[dimension];
    const Count subsize = array.subsizes[dimension];
    const Count start = array.starts[dimension];
    if (subsize < 0 || subsize > size)
      fail(MPI_ERR_ARG, "array_of_subsizes[{}] is {}, but the array's size there is {}", dimension, subsize,
           size);
    if (start < 0 || start > size - subsize) {
      fail(MPI_ERR_ARG, "array_of_starts[{}] is {}, but {} of {} items must start from 0 to {}", dimension,
           start, subsize, size, size - subsize);
    }
  }
}

void check_grid(const DistributedArray& array) {
  if (array.size < 1) fail(MPI_ERR_ARG, "size is {}, but must be positive", array.size);
  if (array.rank < 0 || array.rank >= array.size)
    fail(MPI_ERR_RANK, "rank is {}, but must be from 0 to {}", array.rank, array.size - 1);
  Count processes = 1;
  for (std::size_t dimension = 0; dimension < array.grid.size(); ++dimension) {
    if (array.grid[dimension] < 1)
      fail(MPI_ERR_ARG, "array_of_psizes[{}] is {}, but must be positive", dimension, array.grid[dimension]);
    processes = checked_product(processes, array.grid[dimension]);
  }
  if (processes != array.size)
    fail(MPI_ERR_ARG, "size is {}, but array_of_psizes describes {} processes", array.size, processes);
}

// Every distribution is a cyclic one with the right length of block.
Count cyclic_block_length(const DistributedArray& array, std::size_t dimension) {
  const Count size = array.sizes[dimension];
  const int distribution = array.distributions[dimension];
  if (distribution == MPI_DISTRIBUTE_NONE) return size;
  if (distribution != MPI_DISTRIBUTE_BLOCK && distribution != MPI_DISTRIBUTE_CYCLIC) {
    fail(MPI_ERR_ARG, "array_of_distribs[{}] is {}, but must be MPI_DISTRIBUTE_BLOCK, _CYCLIC or _NONE",
         dimension, distribution);
  }
  const Count shortest = distribution == MPI_DISTRIBUTE_BLOCK ? (size - 1) / array.grid[dimension] + 1 : 1;
  const Count given = array.block_lengths[dimension];
  if (given == MPI_DISTRIBUTE_DFLT_DARG) return shortest;
  const Count length = given == escaped_block_length ? MPI_DISTRIBUTE_DFLT_DARG : given;
  if (length < shortest) {
    fail(MPI_ERR_ARG,
         "array_of_dargs[{}] is {}, but must be at least {} to spread {} items over {} processes", dimension,
         length, shortest, size, array.grid[dimension]);
  }
  return std::min(length, size);
}

// The grid of processes is row-major, whatever the order of the array.
Count grid_coordinate(const DistributedArray& array, std::size_t dimension) {
  Count rank = array.rank;
  for (std::size_t later = dimension + 1; later < array.grid.size(); ++later) rank /= array.grid[later];
  return rank % array.grid[dimension];
}

// The whole blocks that a process owns in one row, and then the short last block if it owns that too.
Blocks cyclic_share(const DistributedArray& array, std::size_t dimension, const Datatype& inner) {
  const Count length = cyclic_block_length(array, dimension);
  const Count processes = array.grid[dimension];
  const Count coordinate = grid_coordinate(array, dimension);
  const Count whole_blocks = array.sizes[dimension] / length;
  const Count own_blocks = whole_blocks / processes + (coordinate < whole_blocks % processes ? 1 : 0);
  const Count rest = coordinate == whole_blocks % processes ? array.sizes[dimension] % length : 0;

  const auto cycle =
      vector_type(own_blocks, length, checked_product(length, processes), Unit::extents, inner);
  return {.count = 2,
          .lengths = {own_blocks > 0 ? 1 : 0, rest},
          .displacements = {coordinate * length, whole_blocks * length},
          .unit = inner.extent,
          .types = {*cycle, inner}};
}

void append(Counts& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); }

}  // namespace

Ref<Datatype> subarray_type(const Subarray& array, const Datatype& old, bool large) {
  check_subarray(array);
  const std::size_t dimensions = array.sizes.size();
  Counts arguments;
  arguments.reserve(3 * dimensions + 2);
  arguments.push_back(std::ssize(array.sizes));
  append(arguments, array.sizes);
  append(arguments, array.subsizes);
  append(arguments, array.starts);
  arguments.push_back(array.order);

  // Programs make these in their loops, so only a third dimension that has several rows costs an inner type.
  Blocks blocks{.unit = old.extent, .types = {old}};
  Count first = 0;
  Count pitch = 1;
  for (std::size_t level = 0; level < dimensions; ++level) {
    const std::size_t dimension = array.order == MPI_ORDER_FORTRAN ? level : dimensions - 1 - level;
    const Count rows = array.subsizes[dimension];
    if (level == 0) {
      blocks.lengths[0] = rows;
    } else if (rows != 1) {
      if (blocks.count != 1) {
        const Ref<const Datatype> inner = make<Datatype>(std::move(blocks), Origin{MPI_COMBINER_VECTOR});
        blocks = {.unit = old.extent, .types = {inner}};
      }
      blocks.count = rows;
      blocks.stride = pitch;
    }
    first = checked_sum(first, checked_product(array.starts[dimension], pitch));
    pitch = checked_product(pitch, array.sizes[dimension]);
  }
  blocks.first = first;
  return make<Datatype>(std::move(blocks), Origin{MPI_COMBINER_SUBARRAY, large, std::move(arguments), old},
                        Bounds{0, checked_product(pitch, old.extent)});
}

Ref<Datatype> distributed_array_type(const DistributedArray& array, const Datatype& old, bool large) {
  check_shape("array_of_gsizes", array.sizes, array.order);
  check_grid(array);
  Counts arguments{array.size, array.rank, std::ssize(array.sizes)};
  append(arguments, array.sizes);
  append(arguments, array.distributions);
  append(arguments, array.block_lengths);
  append(arguments, array.grid);
  arguments.push_back(array.order);

  const auto select = [&](std::size_t dimension, const Datatype& inner) {
    return cyclic_share(array, dimension, inner);
  };
  return nest_dimensions(array.sizes, array.order, {MPI_COMBINER_DARRAY, large, std::move(arguments), old},
                         select);
}

Ref<Datatype> array_type_like(const Origin& origin, const Datatype& old) {
  auto next = origin.arguments.begin();
  const auto next_int = [&] { return static_cast<int>(*next++); };
  const auto next_list = [&](Count length) {
    next += length;
    return ArrayShape(next - length, next);
  };
  if (origin.combiner == MPI_COMBINER_SUBARRAY) {
    const int dimensions = next_int();
    return subarray_type({next_list(dimensions), next_list(dimensions), next_list(dimensions), next_int()},
                         old);
  }
  const int size = next_int();
  const int rank = next_int();
  const int dimensions = next_int();
  const auto next_ints = [&] {
    const ArrayShape list = next_list(dimensions);
    return std::vector<int>(list.begin(), list.end());
  };
  return distributed_array_type(
      {size, rank, next_list(dimensions), next_ints(), next_ints(), next_ints(), next_int()}, old);
}

}  // namespace tessera

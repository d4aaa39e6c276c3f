#include "tests/unit/datatype/type_map.hpp"

#include <algorithm>
#include <functional>

namespace tessera {
namespace {

Ref<Datatype> predefined_type(MPI_Datatype handle) { return *find_object<Datatype>(handle); }

// The cells of an array whose every coordinate is `selected`, in the order of memory.
TypeMap select_cells(const TypeMap& old, const Counts& sizes, int order,
                     const std::function<bool(std::size_t dimension, Count coordinate)>& selected) {
  Count cells = 1;
  for (const Count size : sizes) cells *= size;
  TypeMap map;
  for (Count cell = 0; cell < cells; ++cell) {
    bool wanted = true;
    Count rest = cell;
    for (std::size_t level = 0; level < sizes.size(); ++level) {
      const std::size_t dimension = order == MPI_ORDER_FORTRAN ? level : sizes.size() - 1 - level;
      wanted = wanted && selected(dimension, rest % sizes[dimension]);
      rest /= sizes[dimension];
    }
    if (wanted) map.append(old, 1, cell * old.bounds().extent);
  }
  map.resize({0, cells * old.bounds().extent});
  return map;
}

}  // namespace

void TypeMap::append(const TypeMap& old, Count count, Count displacement) {
  const auto [lower, extent] = old.bounds();
  for (Count copy = 0; copy < count; ++copy, displacement += extent) {
    if (!old.entries.empty()) padded_ends.push_back(displacement + lower + extent);
    for (const Entry& entry : old.entries)
      entries.push_back({entry.displacement + displacement, entry.basic});
    for (const Count marker : old.lower_markers) lower_markers.push_back(marker + displacement);
    for (const Count marker : old.upper_markers) upper_markers.push_back(marker + displacement);
  }
}

void TypeMap::resize(Bounds bounds) {
  lower_markers = {bounds.lower};
  upper_markers = {bounds.lower + bounds.extent};
}

Bounds TypeMap::true_bounds() const {
  if (entries.empty()) return {0, 0};
  Count lower = entries[0].displacement;
  Count upper = lower;
  for (const Entry& entry : entries) {
    lower = std::min(lower, entry.displacement);
    upper = std::max(upper, entry.displacement + entry.basic->size);
  }
  return {lower, upper - lower};
}

Bounds TypeMap::bounds() const {
  if (!lower_markers.empty()) {
    const Count lower = std::ranges::min(lower_markers);
    return {lower, std::ranges::max(upper_markers) - lower};
  }
  Count alignment = 1;
  for (const Entry& entry : entries) alignment = std::max(alignment, entry.basic->alignment());
  Bounds padded = true_bounds();
  for (const Count end : padded_ends) padded.extent = std::max(padded.extent, end - padded.lower);
  while (padded.extent % alignment != 0) ++padded.extent;
  return padded;
}

Counts TypeMap::byte_displacements(Count count) const {
  TypeMap all;
  all.append(*this, count, 0);
  Counts bytes;
  for (const Entry& entry : all.entries)
    for (Count byte = 0; byte < entry.basic->size; ++byte) bytes.push_back(entry.displacement + byte);
  return bytes;
}

ModelledType RandomTypes::any(int depth) {
  if (depth == 0) return predefined();
  const Count choice = between(0, 9);
  if (choice < 2) return structure(depth);
  const ModelledType old = any(static_cast<int>(between(depth / 2, depth - 1)));
  if (choice < 4) return vector(old);
  if (choice < 6) return indexed(old);
  if (choice == 6) return resized(old);
  if (choice == 7) return between(0, 1) == 0 ? subarray(old) : distributed_array(old);
  if (choice == 8) return {duplicate_type(*old.type), old.map};
  const Count count = between(0, 5);
  ModelledType made{contiguous_type(count, *old.type)};
  made.map.append(old.map, count, 0);
  return made;
}

Counts RandomTypes::several(Count count, Count least, Count greatest) {
  Counts numbers(count);
  for (Count& number : numbers) number = between(least, greatest);
  return numbers;
}

ModelledType RandomTypes::predefined() {
  if (between(0, 7) == 0)
    return {predefined_type(MPI_SHORT_INT),
            {{{0, predefined_type(MPI_SHORT).get()}, {4, predefined_type(MPI_INT).get()}}}};
  const MPI_Datatype handles[] = {MPI_CHAR,     MPI_SHORT, MPI_INT, MPI_DOUBLE, MPI_C_DOUBLE_COMPLEX,
                                  MPI_COMPLEX32};
  const Ref<Datatype> type = predefined_type(handles[between(0, std::ssize(handles) - 1)]);
  return {type, {{{0, type.get()}}}};
}

ModelledType RandomTypes::vector(const ModelledType& old) {
  const Unit step = between(0, 1) == 0 ? Unit::extents : Unit::bytes;
  const Count count = between(0, 9);
  const Count length = between(0, 3);
  const Count stride = step == Unit::extents ? between(-4, 6) : between(-40, 90);
  ModelledType made{vector_type(count, length, stride, step, *old.type)};
  const Count unit = step == Unit::extents ? old.map.bounds().extent : 1;
  for (Count block = 0; block < count; ++block) made.map.append(old.map, length, block * stride * unit);
  return made;
}

ModelledType RandomTypes::indexed(const ModelledType& old) {
  const Unit step = between(0, 1) == 0 ? Unit::extents : Unit::bytes;
  const bool one_length = between(0, 1) == 0;
  const Count count = between(0, 9);
  const Count length = between(0, 3);
  const Counts lengths = one_length ? Counts(count, length) : several(count, 0, 3);
  Counts displacements = step == Unit::extents ? several(count, -9, 20) : several(count, -100, 300);
  const Count unit = step == Unit::extents ? old.map.bounds().extent : 1;
  const Count item = step == Unit::extents ? 1 : old.map.bounds().extent;
  if (between(0, 1) == 0) {  // Most blocks then touch the one before.
    for (Count block = 1; block < count; ++block)
      if (between(0, 5) != 0) displacements[block] = displacements[block - 1] + lengths[block - 1] * item;
  }
  ModelledType made{one_length ? indexed_block_type(length, displacements, step, *old.type)
                               : indexed_type(lengths, displacements, step, *old.type)};
  for (Count block = 0; block < count; ++block)
    made.map.append(old.map, lengths[block], displacements[block] * unit);
  return made;
}

ModelledType RandomTypes::structure(int depth) {
  const Counts lengths = several(between(0, 4), 0, 3);
  Counts displacements;
  std::vector<Ref<const Datatype>> types;
  TypeMap map;
  for (const Count length : lengths) {
    const ModelledType member = any(static_cast<int>(between(0, depth - 1)));
    const Bounds so_far = map.true_bounds();
    displacements.push_back(between(0, 1) == 0 ? so_far.lower + so_far.extent : between(-100, 300));
    types.emplace_back(member.type);
    map.append(member.map, length, displacements.back());
  }
  return {struct_type(lengths, displacements, types), map};
}

ModelledType RandomTypes::resized(const ModelledType& old) {
  const Bounds bounds{between(-20, 20), between(0, 2) == 0 ? old.type->size : between(-30, 100)};
  ModelledType made{resized_type(*old.type, bounds), old.map};
  made.map.resize(bounds);
  return made;
}

ModelledType RandomTypes::subarray(const ModelledType& old) {
  const Counts sizes = several(between(1, 4), 1, 4);
  Subarray array{
      ArrayShape(sizes.begin(), sizes.end()), {}, {}, between(0, 1) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN};
  for (const Count size : array.sizes) {
    array.subsizes.push_back(between(1, size));
    array.starts.push_back(between(0, size - array.subsizes.back()));
  }
  const auto inside = [&](std::size_t dimension, Count coordinate) {
    return coordinate >= array.starts[dimension] &&
           coordinate < array.starts[dimension] + array.subsizes[dimension];
  };
  return {subarray_type(array, *old.type), select_cells(old.map, sizes, array.order, inside)};
}

ModelledType RandomTypes::distributed_array(const ModelledType& old) {
  const Counts sizes = several(between(1, 3), 1, 7);
  const int order = between(0, 1) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
  std::vector<int> distributions, arguments, grid;
  Counts lengths, coordinates;
  int processes = 1;
  int rank = 0;
  for (const Count size : sizes) {
    distributions.push_back(static_cast<int>(between(MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC)));
    grid.push_back(distributions.back() == MPI_DISTRIBUTE_NONE ? 1 : static_cast<int>(between(1, 3)));
    const Count usual =
        distributions.back() == MPI_DISTRIBUTE_CYCLIC ? 1 : (size + grid.back() - 1) / grid.back();
    lengths.push_back(usual + between(0, 2));
    arguments.push_back(lengths.back() == usual ? MPI_DISTRIBUTE_DFLT_DARG
                                                : static_cast<int>(lengths.back()));
    coordinates.push_back(between(0, grid.back() - 1));
    processes *= grid.back();
    rank = rank * grid.back() + static_cast<int>(coordinates.back());
  }
  const auto owned = [&](std::size_t dimension, Count coordinate) {
    return coordinate / lengths[dimension] % grid[dimension] == coordinates[dimension];
  };
  return {distributed_array_type({processes, rank, ArrayShape(sizes.begin(), sizes.end()), distributions,
                                  arguments, grid, order},
                                 *old.type),
          select_cells(old.map, sizes, order, owned)};
}

}  // namespace tessera

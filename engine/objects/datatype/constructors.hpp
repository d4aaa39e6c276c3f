// The standard's type constructors. They check the arguments against each other, and their errors name the
// parameters of the MPI calls. `large` says that the call was a large-count one, which decoding reports.
#pragma once

#include <boost/container/small_vector.hpp>
#include <span>

#include "engine/objects/datatype/datatype.hpp"

namespace tessera {

using Counts = std::vector<Count>;

// What displacements and strides count: extents of the old type, or bytes as in the "h" constructors.
enum class Unit { extents, bytes };

Ref<Datatype> contiguous_type(Count count, const Datatype& old, bool large = false);
Ref<Datatype> vector_type(Count count, Count length, Count stride, Unit step, const Datatype& old,
                          bool large = false);
Ref<Datatype> indexed_type(Counts lengths, Counts displacements, Unit step, const Datatype& old,
                           bool large = false);
Ref<Datatype> indexed_block_type(Count length, Counts displacements, Unit step, const Datatype& old,
                                 bool large = false);
Ref<Datatype> struct_type(Counts lengths, Counts displacements, std::vector<Ref<const Datatype>> types,
                          bool large = false);
Ref<Datatype> resized_type(const Datatype& old, Bounds bounds, bool large = false);

// Runs the copy callbacks of the attributes.
Ref<Datatype> duplicate_type(const Datatype& old);

// One number for each dimension of an array.
using ArrayShape = boost::container::small_vector<Count, 4>;

struct Subarray {
  ArrayShape sizes;
  ArrayShape subsizes;
  ArrayShape starts;
  int order;
};

Ref<Datatype> subarray_type(const Subarray& array, const Datatype& old, bool large = false);

struct DistributedArray {
  int size;
  int rank;
  ArrayShape sizes;
  std::span<const int> distributions;
  std::span<const int> block_lengths;
  std::span<const int> grid;
  int order;
};

Ref<Datatype> distributed_array_type(const DistributedArray& array, const Datatype& old, bool large = false);

// The subarray or distributed array that `origin` describes, of another old type.
Ref<Datatype> array_type_like(const Origin& origin, const Datatype& old);

}  // namespace tessera

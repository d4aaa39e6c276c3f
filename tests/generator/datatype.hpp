#pragma once

#include <mpi.h>

#include <vector>

#include "random.hpp"

namespace generator {

// The basic type of which all the data of one activity is made: an unsigned integer.
struct Element {
  MPI_Datatype handle;
  int bytes;
};

Element random_element(Random& random);

// A datatype with its model. Distances count elements, and no two elements overlap.
class Datatype {
 public:
  explicit Datatype(Element element) : handle{element.handle}, offsets{0}, extent{1} {}
  Datatype(Datatype&& other) noexcept;
  ~Datatype() { release(); }

  // A committed type of exactly `length` elements, nested at random.
  static Datatype random(Random& random, Element element, int length);

  // Frees the handle and keeps the model.
  void release();

  MPI_Datatype handle = MPI_DATATYPE_NULL;
  std::vector<int> offsets;  // Of each element, in the order of the type map. All lie within the bounds.
  int lower_bound = 0;
  int extent = 0;

 private:
  friend class DatatypeMaker;
  Datatype() = default;

  bool is_derived_ = false;
};

}  // namespace generator

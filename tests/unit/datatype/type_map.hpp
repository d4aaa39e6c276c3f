// The standard's definition of a datatype, in which parts keep their padding, and random types to compare
// with it.
#pragma once

#include <random>

#include "engine/objects/datatype/constructors.hpp"

namespace tessera {

struct TypeMap {
  struct Entry {
    Count displacement;
    const Datatype* basic;
  };

  std::vector<Entry> entries{};
  Counts lower_markers{};
  Counts upper_markers{};
  Counts padded_ends{};  // Of the parts that it was made of.

  // Appends `count` copies of `old`, one extent apart.
  void append(const TypeMap& old, Count count, Count displacement);
  void resize(Bounds bounds);

  Bounds bounds() const;
  Bounds true_bounds() const;

  // The displacement of each packed byte of `count` items.
  Counts byte_displacements(Count count) const;
};

struct ModelledType {
  Ref<Datatype> type;
  TypeMap map{};
};

class RandomTypes {
 public:
  explicit RandomTypes(unsigned seed) : random_{seed} {}

  Count between(Count least, Count greatest) {
    return std::uniform_int_distribution{least, greatest}(random_);
  }

  // Nested up to `depth` deep.
  ModelledType any(int depth);

 private:
  Counts several(Count count, Count least, Count greatest);
  ModelledType predefined();
  ModelledType vector(const ModelledType& old);
  ModelledType indexed(const ModelledType& old);
  ModelledType structure(int depth);
  ModelledType resized(const ModelledType& old);
  ModelledType subarray(const ModelledType& old);
  ModelledType distributed_array(const ModelledType& old);

  std::mt19937 random_;
};

}  // namespace tessera

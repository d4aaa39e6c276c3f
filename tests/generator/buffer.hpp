#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "datatype.hpp"
#include "random.hpp"

namespace generator {

// The model's view of data: its elements in the order in which they travel. Only an element's bytes count.
using Values = std::vector<std::uint64_t>;

// What memory holds where nothing was written.
inline constexpr std::uint64_t blank = 0xeeeeeeeeeeeeeeee;

// Values that any rank can compute from the key.
Values pattern(std::uint64_t key, Element element, int length);

// A number of elements: few, or about as many as fill a size at which the library changes its ways.
int random_length(Random& random, Element element, int most_bytes);

// Memory for `length` elements as a count of some datatype, with gaps and margins that must stay blank.
class Buffer {
 public:
  Buffer(Element element, Datatype type, int length);

  // The type has a number of elements that divides `granule`, as `granule` does `length`.
  static Buffer random(Random& random, Element element, int length, int granule);
  static Buffer random(Random& dice, Element element, int length) {
    return random(dice, element, length, length);
  }

  void* address() { return memory_.data() + origin_; }
  int count() const { return count_of(length_); }
  int count_of(int elements) const { return elements / static_cast<int>(type_.offsets.size()); }
  MPI_Datatype type() const { return type_.handle; }
  Datatype& datatype() { return type_; }

  // These take the first elements; the others are blank.
  void fill(const Values& values) { write(memory_, values); }
  void expect(std::string_view what, const Values& values) const { expect_at(memory_.data(), what, values); }

  Values read(int first, int length) const;

  // For a copy of the buffer that lies in a window.
  std::span<const std::byte> memory() const { return memory_; }
  std::size_t origin() const { return origin_; }
  void expect_at(const std::byte* memory, std::string_view what, const Values& values) const;

 private:
  void write(std::span<std::byte> memory, const Values& values) const;

  Element element_;
  Datatype type_;
  int length_;
  std::size_t origin_;
  std::vector<std::byte> memory_;
};

}  // namespace generator

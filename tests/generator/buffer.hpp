#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "datatype.hpp"
#include "random.hpp"
#include "storage.hpp"

namespace generator {

// The model's view of data: its elements in the order in which they travel. Only an element's bytes count.
using Values = std::vector<std::uint64_t>;

// What memory holds where nothing was written.
inline constexpr std::uint64_t blank = 0xeeeeeeeeeeeeeeee;

// Values that any rank can compute from the key.
Values pattern(std::uint64_t key, Element element, int length);

// A number of elements: few, or about as many as fill a size at which the library changes protocol.
int random_length(Random& random, Element element, int most_bytes);

// From now on, new memory is of random kinds, on a GPU too.
void use_devices(std::uint64_t seed);
gpu::Storage new_storage(std::size_t bytes);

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
  void fill(const Values& values) { memory_.write(image_of(values)); }
  void expect(std::string_view what, const Values& values) const { expect_at(memory_, 0, what, values); }

  Values read(int first, int length) const;

  // For a copy of the buffer that lies in a window.
  const gpu::Storage& memory() const { return memory_; }
  std::size_t origin() const { return origin_; }
  void expect_at(const gpu::Storage& storage, std::size_t offset, std::string_view what,
                 const Values& values) const;

 private:
  std::vector<std::byte> image_of(const Values& values) const;

  Element element_;
  Datatype type_;
  int length_;
  std::size_t origin_;
  gpu::Storage memory_;
};

}  // namespace generator

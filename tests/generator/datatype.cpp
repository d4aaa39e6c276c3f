#include "datatype.hpp"

#include <algorithm>
#include <utility>

#include "report.hpp"

namespace generator {

// Each maker returns a type of `length` elements, built on types that nest at most `depth` deep.
class DatatypeMaker {
 public:
  DatatypeMaker(Random& random, Element element) : random_{random}, element_{element} {}

  // Inlined, it makes GCC 12 warn of an uninitialised value in a virtual call that cannot happen.
  [[gnu::noinline]] Datatype any(int length, int depth) {
    if (depth < 0) return length == 1 ? Datatype{element_} : contiguous(length, depth);
    const auto maker =
        random_.pick({&DatatypeMaker::contiguous, &DatatypeMaker::vector, &DatatypeMaker::backwards,
                      &DatatypeMaker::indexed, &DatatypeMaker::structure, &DatatypeMaker::subarray,
                      &DatatypeMaker::resized});
    return (this->*maker)(length, depth - 1);
  }

 private:
  Datatype contiguous(int length, int depth) {
    const int count = depth < 0 ? length : random_.divisor_of(length);
    const Datatype part = any(length / count, depth);
    Datatype type = derived();
    append(type, part, 0, count);
    MPI_Type_contiguous(count, part.handle, &type.handle);
    return type;
  }

  Datatype vector(int length, int depth) {
    const int block = random_.divisor_of(length);
    const int count = (length / block) / random_.divisor_of(length / block);
    const int stride = block + random_.below(3);
    const Datatype part = any(length / count / block, depth);
    Datatype type = derived();
    for (int index = 0; index < count; ++index) append(type, part, index * stride * part.extent, block);
    MPI_Type_vector(count, block, stride, part.handle, &type.handle);
    return type;
  }

  Datatype backwards(int length, int depth) {
    const int count = random_.divisor_of(length);
    const Datatype part = any(length / count, depth);
    const int stride = -part.extent - random_.below(3);
    Datatype type = derived();
    for (int index = 0; index < count; ++index) append(type, part, index * stride, 1);
    MPI_Type_create_hvector(count, 1, in_bytes(stride), part.handle, &type.handle);
    return type;
  }

  Datatype indexed(int length, int depth) {
    const Datatype part = any(random_.divisor_of(length), depth);
    const int parts = length / static_cast<int>(part.offsets.size());
    const int longest = std::max(2, parts / random_.pick({1, 4, 100}));
    std::vector<int> blocks;
    for (int left = parts; left > 0; left -= blocks.back())
      blocks.push_back(random_.between(1, std::min(left, longest)));

    std::vector<int> places(blocks.size());
    int end = -random_.below(3);
    for (const int index : random_.permutation(blocks.size())) {
      places[index] = end + random_.below(2);
      end = places[index] + blocks[index];
    }
    Datatype type = derived();
    for (std::size_t index = 0; index < blocks.size(); ++index)
      append(type, part, places[index] * part.extent, blocks[index]);
    MPI_Type_indexed(static_cast<int>(blocks.size()), blocks.data(), places.data(), part.handle,
                     &type.handle);
    return type;
  }

  Datatype structure(int length, int depth) {
    if (length == 1) return resized(length, depth);
    const int first_length = random_.between(1, length - 1);
    const Datatype first = any(first_length, depth);
    const Datatype second = any(length - first_length, depth);
    const int gap = random_.below(3);
    const int second_start =
        random_.one_in(2) ? first.lower_bound + first.extent + gap : first.lower_bound - gap - second.extent;
    Datatype type = derived();
    append(type, first, 0, 1);
    append(type, second, second_start - second.lower_bound, 1);

    const int counts[] = {1, 1};
    const MPI_Aint places[] = {0, in_bytes(second_start - second.lower_bound)};
    const MPI_Datatype members[] = {first.handle, second.handle};
    MPI_Type_create_struct(2, counts, places, members, &type.handle);
    // If only one member was resized, its bounds alone would count.
    return with_bounds(type, type.lower_bound, type.extent);
  }

  Datatype subarray(int length, int /*depth*/) {
    const int columns = random_.divisor_of(length);
    const int inner[] = {length / columns, columns};
    const int starts[] = {random_.below(2), random_.below(2)};
    const int outer[] = {starts[0] + inner[0], starts[1] + inner[1] + random_.below(2)};
    Datatype type = derived();
    for (int row = 0; row < inner[0]; ++row)
      for (int column = 0; column < columns; ++column)
        type.offsets.push_back((starts[0] + row) * outer[1] + starts[1] + column);
    type.extent = outer[0] * outer[1];
    MPI_Type_create_subarray(2, outer, inner, starts, MPI_ORDER_C, element_.handle, &type.handle);
    return type;
  }

  Datatype resized(int length, int depth) {
    const Datatype part = any(length, depth);
    const int before = random_.below(2);
    return with_bounds(part, part.lower_bound - before, before + part.extent + random_.below(2));
  }

  Datatype with_bounds(const Datatype& part, int lower_bound, int extent) {
    Datatype type = derived();
    type.offsets = part.offsets;
    type.lower_bound = lower_bound;
    type.extent = extent;
    MPI_Type_create_resized(part.handle, in_bytes(lower_bound), in_bytes(extent), &type.handle);
    return type;
  }

  static Datatype derived() {
    Datatype type;
    type.is_derived_ = true;
    return type;
  }

  // Adds to the model `count` adjacent copies of `part`.
  static void append(Datatype& type, const Datatype& part, int place, int count) {
    int lower = place + part.lower_bound;
    int upper = lower + count * part.extent;
    if (!type.offsets.empty()) {
      lower = std::min(lower, type.lower_bound);
      upper = std::max(upper, type.lower_bound + type.extent);
    }
    type.lower_bound = lower;
    type.extent = upper - lower;
    for (int copy = 0; copy < count; ++copy)
      for (const int offset : part.offsets) type.offsets.push_back(place + copy * part.extent + offset);
  }

  MPI_Aint in_bytes(int elements) const { return MPI_Aint{elements} * element_.bytes; }

  Random& random_;
  Element element_;
};

Element random_element(Random& random) {
  return random.pick<Element>({{MPI_UINT8_T, 1}, {MPI_UINT16_T, 2}, {MPI_UINT32_T, 4}, {MPI_UINT64_T, 8}});
}

Datatype::Datatype(Datatype&& other) noexcept
    : handle{other.handle},
      offsets{std::move(other.offsets)},
      lower_bound{other.lower_bound},
      extent{other.extent},
      is_derived_{std::exchange(other.is_derived_, false)} {}

Datatype Datatype::random(Random& random, Element element, int length) {
  Datatype type = DatatypeMaker{random, element}.any(length, random.below(3));
  MPI_Type_commit(&type.handle);

  int size = 0;
  MPI_Aint lower_bound = 0;
  MPI_Aint extent = 0;
  MPI_Type_size(type.handle, &size);
  MPI_Type_get_extent(type.handle, &lower_bound, &extent);
  expect_equal("the type's size", size, length * element.bytes);
  expect_equal("the type's lower bound", lower_bound, type.lower_bound * element.bytes);
  expect_equal("the type's extent", extent, type.extent * element.bytes);
  return type;
}

void Datatype::release() {
  if (std::exchange(is_derived_, false)) MPI_Type_free(&handle);
}

}  // namespace generator

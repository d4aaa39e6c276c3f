#pragma once

#include "storage.hpp"
#include "support/support.hpp"

using gpu::Kind;
using gpu::Storage;

// CUDA starts after MPI has, and has moved data.
class GpuTest : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    int flag = 0;
    MPI_Bcast(&flag, 1, MPI_INT, 0, MPI_COMM_WORLD);
    gpu::use_device(world.rank);
  }

  // Longer than any eager message, and than several chunks.
  static constexpr int long_length = 300'000;

  static Storage on_device(const Ints& values) { return {Kind::device, values}; }
  static testing::AssertionResult holds(const Storage& storage, const Ints& wanted) {
    return same(storage.read<int>(), wanted);
  }

  // Sends a pattern round the ring, and tells whether the left rank's has come.
  static testing::AssertionResult passes_round(const Storage& from, const Storage& to, int seed,
                                               MPI_Comm communicator = MPI_COMM_WORLD) {
    const int length = static_cast<int>(to.size() / sizeof(int));
    const Ints own = pattern(length, world.rank, seed);
    from.write(std::as_bytes(std::span{own}));
    MPI_Sendrecv(from.data(), length, MPI_INT, world.right, 0, to.data(), length, MPI_INT, world.left, 0,
                 communicator, MPI_STATUS_IGNORE);
    return holds(to, pattern(length, world.left, seed));
  }

  static testing::AssertionResult passes_round(int length, int seed, Kind kind = Kind::device) {
    return passes_round({kind, blank(length)}, {kind, blank(length)}, seed);
  }
};

// A type of `count` ints, with a gap of `gap` ints after each. The caller frees it.
inline MPI_Datatype strided_ints(int count, int gap = 1) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(count, 1, 1 + gap, MPI_INT, &type);
  MPI_Type_commit(&type);
  return type;
}

inline Ints spaced(const Ints& values, int gap = 1) {
  Ints result = blank(static_cast<int>(values.size()) * (1 + gap));
  for (std::size_t index = 0; index < values.size(); ++index) result[index * (1 + gap)] = values[index];
  return result;
}

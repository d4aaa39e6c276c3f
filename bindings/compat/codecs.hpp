// A codec translates one kind of value between the other MPI's form and Tessera's.
#pragma once

#include <climits>
#include <cstring>

#include "family.hpp"

namespace tessera::compat {

// A value that the table lacks stays as it is, unless the other side would mistake it for one in the table.
template <const auto& Table>
struct Constant {
  using Foreign = int;
  using Own = int;

  static int to_native(int value) {
    if (all_negative && value >= 0) return value;
    for (const Pair& pair : Table)
      if (pair.foreign == value) return pair.native;
    for (const Pair& pair : Table)
      if (pair.native == value) return meaningless;
    return value;
  }

  static int to_foreign(int value) {
    if (all_negative && value >= 0) return value;
    for (const Pair& pair : Table)
      if (pair.native == value) return pair.foreign;
    return value;
  }

 private:
  static constexpr int meaningless = -9999;
  static constexpr bool all_negative = [] {
    bool all = true;
    for (const Pair& pair : Table) all &= pair.native < 0 && pair.foreign < 0;
    return all;
  }();
};

// Unknown bits become a bit that Tessera refuses.
template <const auto& Table>
struct Flags {
  using Foreign = int;
  using Own = int;

  static int to_native(int flags) {
    int own = 0;
    for (const Pair& pair : Table) {
      if ((flags & pair.foreign) != 0) own |= pair.native;
      flags &= ~pair.foreign;
    }
    return flags == 0 ? own : own | 1 << 30;
  }

  static int to_foreign(int flags) {
    int theirs = 0;
    for (const Pair& pair : Table)
      if ((flags & pair.native) != 0) theirs |= pair.foreign;
    return theirs;
  }
};

// The codes that a program adds lie above the last predefined one on both sides.
struct ErrorCode {
  using Foreign = int;
  using Own = int;

  static int to_native(int code) { return code == MPI_SUCCESS ? code : failure_to_native(code); }
  static int to_foreign(int code) { return code == MPI_SUCCESS ? code : failure_to_foreign(code); }

 private:
  [[gnu::cold]] static int failure_to_native(int code);
  [[gnu::cold]] static int failure_to_foreign(int code);
};

// Tessera's status keeps its bytes in the first two of its own ints, and "cancelled" in the third.
struct StatusCodec {
  using Foreign = Status;
  using Own = MPI_Status;

  // What a field holds until a call has written to it.
  static constexpr int untouched = INT_MIN;

  static MPI_Status to_native(const Status& status) {
    MPI_Status own{Constant<foreign::ranks>::to_native(status.source),
                   Constant<foreign::tags>::to_native(status.tag),
                   ErrorCode::to_native(status.error),
                   {0, 0, status.is_cancelled() ? 1 : 0, 0, 0}};
    const std::int64_t bytes = status.bytes();
    std::memcpy(own.MPI_internal, &bytes, sizeof bytes);
    return own;
  }

  static void write_changes(const MPI_Status& before, const MPI_Status& after, Status& status) {
    if (after.MPI_ERROR != before.MPI_ERROR) status.error = ErrorCode::to_foreign(after.MPI_ERROR);
    if (after.MPI_SOURCE != before.MPI_SOURCE)
      status.source = Constant<foreign::ranks>::to_foreign(after.MPI_SOURCE);
    if (after.MPI_TAG != before.MPI_TAG) status.tag = Constant<foreign::tags>::to_foreign(after.MPI_TAG);
    std::int64_t bytes = 0;
    std::memcpy(&bytes, after.MPI_internal, sizeof bytes);
    if (after.MPI_internal[2] != untouched) status.set(bytes, after.MPI_internal[2] != 0);
  }
};

template <class Void>
Void* to_native_buffer(Void* buffer) {
  return reinterpret_cast<std::intptr_t>(buffer) == foreign::in_place ? MPI_IN_PLACE : buffer;
}

inline void* to_native_attached(void* buffer) {
  return reinterpret_cast<std::intptr_t>(buffer) == foreign::buffer_automatic ? MPI_BUFFER_AUTOMATIC : buffer;
}

template <class Int>
Int* to_native_weights(Int* weights) {
  const auto number = reinterpret_cast<std::intptr_t>(weights);
  if (number == foreign::unweighted) return MPI_UNWEIGHTED;
  return number == foreign::weights_empty ? MPI_WEIGHTS_EMPTY : weights;
}

}  // namespace tessera::compat

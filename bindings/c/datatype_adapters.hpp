// What the chapters on datatypes and packing need between their arguments and the engine.
#pragma once

#include "bindings/arguments/data_arguments.hpp"
#include "engine/objects/datatype/constructors.hpp"
#include "engine/objects/datatype/decoding.hpp"

namespace tessera {

template <class Integer>
Counts widened(std::span<Integer> numbers) {
  return {numbers.begin(), numbers.end()};
}

template <class Integer>
ArrayShape as_shape(std::span<Integer> numbers) {
  return ArrayShape(numbers.begin(), numbers.end());
}

int checked_array_dimensions(const char* name, int count);
std::vector<Ref<const Datatype>> checked_member_types(const char* name, const MPI_Datatype* handles,
                                                      Count count);

void free_datatype(InOutHandle<Datatype>& type);

// Refuses a type that only the large-count calls can decode.
TypeEnvelope small_envelope_of(const Datatype& type);
void get_contents(const Datatype& type, const TypeEnvelope& envelope, const Contents& contents);

// An object's name, cut to the longest allowed and without trailing blanks.
std::string_view significant_name(std::string_view name);

// A user's buffer of packed data, and the place in it where a call starts.
struct PackedBuffer {
  const char* name;
  const void* start;
  const char* size_name;
  Count size;
  Count position;

  // The next `bytes` bytes, which must be there.
  std::span<std::byte> next(Count bytes) const;
};

std::string_view checked_representation(const char* name, const char* representation);

}  // namespace tessera

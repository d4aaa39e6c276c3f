// The arguments of the call that made a type, sorted as MPI_Type_get_contents reports them.
#pragma once

#include <span>

#include "engine/objects/datatype/datatype.hpp"

namespace tessera {

struct TypeEnvelope {
  Count integers = 0;
  Count addresses = 0;
  Count large_counts = 0;
  Count datatypes = 0;
};

struct Contents {
  std::span<int> integers;
  std::span<MPI_Aint> addresses;
  std::span<MPI_Count> large_counts;
  std::span<MPI_Datatype> datatypes;
};

TypeEnvelope envelope_of(const Datatype& type);

// Each array must have room for what the envelope says. The user must free the derived types among them.
void write_contents(const Datatype& type, const Contents& contents);

}  // namespace tessera

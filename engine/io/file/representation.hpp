// How data is written in a file: as in memory, in external32, or as a user's functions say.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "engine/objects/datatype/buffer.hpp"

namespace tessera::io {

// Some basic elements of a buffer, counted through all its items.
struct Elements {
  Count first;
  Count count;
};

struct DataRepresentation {
  // Called without the lock. `in_file` holds just those elements.
  using Conversion = std::function<void(const Buffer& memory, Elements elements, std::byte* in_file)>;

  std::string name;
  std::function<Count(const Datatype& basic)> size_in_file{};  // Empty if nothing is converted.
  Conversion from_file{};
  Conversion to_file{};

  bool is_native() const { return !size_in_file; }

  // The type as it lies in a file. Displacements that count extents are scaled, and those in bytes stay.
  Ref<const Datatype> in_file(const Datatype& type) const;
};

// Representations last until the process exits.
const DataRepresentation& representation_named(std::string_view name);

// The arguments of MPI_Register_datarep, in any language and width of count. Each returns an error code.
struct UserRepresentation {
  using Conversion =
      std::function<int(void* memory, MPI_Datatype, Count count, void* in_file, Count position)>;

  Conversion read;  // If one is empty, the data is copied as it is.
  Conversion write;
  std::function<int(MPI_Datatype, MPI_Aint* extent)> extent;
};

void register_representation(std::string_view name, const UserRepresentation& functions);

}  // namespace tessera::io

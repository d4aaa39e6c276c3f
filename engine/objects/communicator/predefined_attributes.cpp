#include "engine/objects/communicator/predefined_attributes.hpp"

#include <limits>

#include "engine/objects/error/error_codes.hpp"
#include "runtime/job.hpp"

namespace tessera {

int* predefined_attribute(int key) {
  static constinit int values[MPI_UNIVERSE_SIZE - MPI_TAG_UB + 1] = {};
  const auto stored = [key](int value) { return &(values[key - MPI_TAG_UB] = value); };
  switch (key) {
    case MPI_TAG_UB:
      return stored(std::numeric_limits<int>::max());
    case MPI_IO:
      return stored(MPI_ANY_SOURCE);
    case MPI_HOST:
      return stored(MPI_PROC_NULL);
    case MPI_WTIME_IS_GLOBAL:
      return stored(0);
    case MPI_APPNUM:
      return stored(runtime::appnum());
    case MPI_UNIVERSE_SIZE:
      return stored(runtime::universe_size());
    case MPI_LASTUSEDCODE:
      return &last_used_error_code();
    default:
      return nullptr;
  }
}

}  // namespace tessera

#include "engine/object/object.hpp"

namespace tessera {

// The ABI fixes these, and the engine's arithmetic relies on them.
static_assert(sizeof(Count) == sizeof(MPI_Count) && sizeof(Count) == sizeof(MPI_Aint));
static_assert(sizeof(MPI_Status) == 32);

}  // namespace tessera

// Array sections in the nonblocking calls of mpi_f08 need this of the C library, with MPICH's handle.
#include "bindings/c/private_api.hpp"
#include "bindings/compat/entry_point.hpp"

namespace tessera::compat {

// In C++ the name is taken, by the declaration with Tessera's handle.
int stage_request(Handle<MPI_Request>* request, StagedBuffers buffers) asm("MPIX_Tessera_stage_request");

int stage_request(Handle<MPI_Request>* request, StagedBuffers buffers) {
  return ErrorCode::to_foreign(
      native.stage_request(One<HandleCodec<MPI_Request>, Direction::both>{request}, buffers));
}

}  // namespace tessera::compat

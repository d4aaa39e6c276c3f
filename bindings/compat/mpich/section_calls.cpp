// What the array sections of mpi_f08 need of the C library, with MPICH's handles and error codes.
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

using tessera::compat::native;

bool MPIX_Tessera_is_on_device(const void* address) { return native.is_on_device(address); }

int MPIX_Tessera_copy_rows(std::span<const tessera::SectionRows> all, char* packed, bool packs) {
  return tessera::compat::ErrorCode::to_foreign(native.copy_rows(all, packed, packs));
}

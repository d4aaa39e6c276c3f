// The counted start and end of MPI_T, which are independent of those of MPI.
#pragma once

namespace tessera::tool {

void initialize();
void finalize();  // The last one frees all handles.
void require_initialized();

}  // namespace tessera::tool

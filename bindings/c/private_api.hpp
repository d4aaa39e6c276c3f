// What Tessera's Fortran and drop-in libraries need of its C library beyond the standard. It is not for
// programs.
#pragma once

#include <tessera/abi.h>

namespace tessera {

// A copy of a buffer that a request uses in its place. These run with the library locked, in any thread.
struct StagedBuffers {
  void* state;
  void (*refresh)(void* state);  // Before each start of a persistent request.
  void (*deliver)(void* state);  // Before the request is seen to be complete.
  void (*release)(void* state);
};

}  // namespace tessera

#pragma GCC visibility push(default)
extern "C" {

// Replaces a new request by one that also refreshes and delivers the copies, whichever language goes on to
// use it.
int MPIX_Tessera_stage_request(MPI_Request* request, tessera::StagedBuffers buffers);

// How many error codes this thread's latest spawn has stored. The count is then reset.
int MPIX_Tessera_take_count_of_error_codes();
}
#pragma GCC visibility pop

// What Tessera's Fortran and drop-in libraries need of its C library beyond the standard. It is not for
// programs.
#pragma once

#include <tessera/abi.h>

#include <span>

namespace tessera {

// A copy of a buffer that a request uses in its place. These run with the library locked, in any thread.
struct StagedBuffers {
  void* state;
  void (*refresh)(void* state);  // Before each start of a persistent request.
  void (*deliver)(void* state);  // Before the request is seen to be complete.
  void (*release)(void* state);
};

// `count` runs of an array section, `pitch` bytes apart.
struct SectionRows {
  char* start;
  MPI_Aint width;
  MPI_Aint count;
  MPI_Aint pitch;
};

}  // namespace tessera

#pragma GCC visibility push(default)
extern "C" {

// Replaces a new request by one that also refreshes and delivers the copies, whichever language goes on to
// use it.
int MPIX_Tessera_stage_request(MPI_Request* request, tessera::StagedBuffers buffers);

bool MPIX_Tessera_is_on_device(const void* address);
// Packs or unpacks a section in a device's memory, with or without the library's lock. A failure goes to the
// handler of MPI_COMM_SELF.
int MPIX_Tessera_copy_rows(std::span<const tessera::SectionRows> all, char* packed, bool packs);

// How many error codes this thread's latest spawn has stored. The count is then reset.
int MPIX_Tessera_take_count_of_error_codes();
}
#pragma GCC visibility pop

// Keeps a request's buffers in use from its start until the program learns of its completion.
#pragma once

#include "engine/check/caller.hpp"
#include "engine/check/handles.hpp"

namespace tessera::check {

void makes(MPI_Request* place, const char* noun);
void may_free(MPI_Request* place);
// The program gets another request in place of one whose buffers are copies, and so not its own.
void replaces(MPI_Request before, MPI_Request now);

void may_complete(std::span<MPI_Request> handles);
inline void may_complete(MPI_Request& handle) { may_complete({&handle, 1}); }
void inspects(std::span<MPI_Request> handles);
inline void inspects(MPI_Request& handle) { inspects({&handle, 1}); }

// Takes the place of start_persistent.
void start_request(Request& request);

const Caller* maker_of(const Request& request);  // Null if that is not known.
// For the list of leftovers: ", from MPI_Irecv in MARK,", or nothing.
std::string origin_of(const Request& request);

}  // namespace tessera::check

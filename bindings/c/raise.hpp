// Passes errors to their handlers.
#pragma once

#include <tessera/abi.h>

namespace tessera {

class Communicator;
class ErrorHandler;

// What MPI_Comm_set_errhandler does.
void choose_error_handler(Communicator& communicator, const ErrorHandler& handler);

// Called from a catch block. Returns the error's code if the handler returns.
[[gnu::cold]] int raise_caught(const char* call) noexcept;
[[gnu::cold]] int raise_caught(const char* call, MPI_Comm comm) noexcept;
[[gnu::cold]] int raise_caught(const char* call, const MPI_Comm* comm) noexcept;
[[gnu::cold]] int raise_caught(const char* call, MPI_Session session) noexcept;
[[gnu::cold]] int raise_caught(const char* call, const MPI_Session* session) noexcept;
[[gnu::cold]] int raise_caught(const char* call, MPI_File file) noexcept;
[[gnu::cold]] int raise_caught(const char* call, const MPI_File* file) noexcept;
[[gnu::cold]] int raise_caught(const char* call, MPI_Win win) noexcept;
[[gnu::cold]] int raise_caught(const char* call, const MPI_Win* win) noexcept;
// For calls that are given the handler of an object that they have yet to make.
[[gnu::cold]] int raise_caught(const char* call, MPI_Errhandler handler) noexcept;

// What MPI_Comm_call_errhandler and its kin do.
void raise_for_user(const char* call, MPI_Comm comm, int code);
void raise_for_user(const char* call, MPI_Session session, int code);
void raise_for_user(const char* call, MPI_File file, int code);
void raise_for_user(const char* call, MPI_Win win, int code);

}  // namespace tessera

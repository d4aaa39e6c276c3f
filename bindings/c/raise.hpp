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
// `owner` is a communicator, a session, a file or a window.
template <class Handle>
[[gnu::cold]] int raise_caught(const char* call, Handle owner) noexcept;
// For calls that are given the handler of an object that they have yet to make.
[[gnu::cold]] int raise_caught(const char* call, MPI_Errhandler handler) noexcept;

// What MPI_Comm_call_errhandler and its kin do.
template <class Handle>
void raise_for_user(const char* call, Handle owner, int code);

}  // namespace tessera

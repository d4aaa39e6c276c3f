// The error handler that is in force from a process's start until the program sets another. It is a
// parameter, so that it reaches the ranks in the same way under every launcher.
#pragma once

#include <string>
#include <string_view>

namespace tessera {

// The name of the parameter, and of the key in MPI_INFO_ENV and in the info of a spawn.
inline constexpr const char* initial_errhandler_key = "mpi_initial_errhandler";

enum class InitialErrhandler { errors_are_fatal, errors_abort, errors_return };

// These two may be called before start-up.
InitialErrhandler initial_errhandler();
std::string_view initial_errhandler_name();

// The NAME=VALUE entry that gives a new process this handler. Throws for a name that is no handler's, and the
// message then names `origin`.
std::string initial_errhandler_entry(std::string_view name, std::string_view origin);

}  // namespace tessera

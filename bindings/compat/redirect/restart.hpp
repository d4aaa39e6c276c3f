// A few programs do not work under any auditor. They are executed again with other settings, before their
// code runs.
#pragma once

#include "bindings/linkage/loaded_object.hpp"

namespace tessera::redirect {

// With an auditor, the loader lays out static thread-local storage before it has seen the program's
// libraries, and leaves them only a small reserve. Call this for each library that the program starts with.
void reserve_static_storage(const LoadedObject& object);

// An auditor makes the loader allocate memory in ways that valgrind and LeakSanitizer misjudge.
bool is_under_memory_checker(std::string_view wanted_library);

// Whether its DT_RPATH, which beats LD_LIBRARY_PATH, leads to an MPI outside the installation at `prefix`.
// Only the auditor can then keep that MPI out.
bool names_folder_of_another_mpi(const LoadedObject& object, std::string_view prefix);

// Leaves the choice of the drop-in libraries to LD_LIBRARY_PATH. `auditor` is a part of LD_AUDIT.
void restart_without(std::string_view auditor, std::string_view prefix);

}  // namespace tessera::redirect

// MPIX_Comm_ishrink stores its communicator only when the request completes, long after Fortran's entry point
// has returned. So the request keeps C's handle, and gives the program its integer at the end.
#pragma once

#include <memory>

#include "bindings/c/private_api.hpp"
#include "bindings/fortran/entry.hpp"
#include "bindings/fortran/handles.hpp"

namespace tessera::fortran {

inline int start_shrink(Entry entry, MPI_Comm comm, int* variable, MPI_Request* request) {
  struct Result {
    int* variable;
    MPI_Comm shrunk = MPI_COMM_NULL;
  };
  auto result = std::make_unique<Result>(Result{variable});
  const int code = call_by<MPIX_Comm_ishrink, PMPIX_Comm_ishrink>(entry, comm, &result->shrunk, request);
  if (code != MPI_SUCCESS) return code;

  const auto deliver = [](void* state) {
    const Result& done = *static_cast<Result*>(state);
    *done.variable = to_integer(done.shrunk);
  };
  const auto release = [](void* state) { delete static_cast<Result*>(state); };
  return MPIX_Tessera_stage_request(request, {result.release(), nullptr, deliver, release});
}

}  // namespace tessera::fortran

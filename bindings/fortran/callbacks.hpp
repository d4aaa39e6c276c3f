// C functions that call a Fortran program's operators, error handlers, generalized requests and data
// representations.
#pragma once

#include "bindings/fortran/handles.hpp"
#include "bindings/fortran/procedure.hpp"
#include "bindings/fortran/trampolines.hpp"

namespace tessera::fortran {

void call_operator(Procedure procedure, void* in, void* inout, void* count, void* datatype);

template <class Count>
auto c_user_function(Procedure procedure) {
  return bind<void(void*, void*, Count*, MPI_Datatype*)>(call_operator, procedure);
}

template <class Handle>
auto c_error_function(Procedure procedure) {
  const auto adapter = +[](Procedure handler, void* object, void* code) {
    int handle = to_integer(*static_cast<Handle*>(object));
    call(handler, &handle, code);
  };
  return bind<void(Handle*, int*, ...)>(adapter, procedure);
}

// The callbacks get the program's own variable, as in other MPIs. `free_request` frees the state.
void* request_state(Procedure query, Procedure free, Procedure cancel, MPI_Aint* extra_state);
int query_request(void* state, MPI_Status* status);
int free_request(void* state);
int cancel_request(void* state, int complete);

struct RepresentationState {
  Procedure read;
  Procedure write;
  Procedure extent;
  MPI_Aint extra_state;
};
void* representation_state(Procedure read, Procedure write, Procedure extent, MPI_Aint extra_state);
int extent_in_file(MPI_Datatype datatype, MPI_Aint* extent, void* state);

// False for MPI_CONVERSION_FN_NULL. It is generated, with that procedure's symbols.
bool converts(Procedure conversion);

template <class Count, Procedure RepresentationState::*conversion>
int convert(void* in_memory, MPI_Datatype datatype, Count count, void* in_file, MPI_Offset position,
            void* state) {
  auto& callbacks = *static_cast<RepresentationState*>(state);
  int type = to_integer(datatype);
  return call_for_code(callbacks.*conversion, in_memory, &type, &count, in_file, &position,
                       &callbacks.extra_state);
}

}  // namespace tessera::fortran

// What a C++ program imports from Open MPI 4's C++ bindings just by including its mpi.h.
#include <cstdio>
#include <cstdlib>

#include "bindings/compat/entry_point.hpp"

using namespace tessera::compat;

// The start of each object of those bindings.
struct Wrapper {
  const void* virtual_functions;
  const void* handle;
};

#pragma GCC visibility push(default)
extern "C" {

int PMPI_Type_free(Handle<MPI_Datatype>* type);
int PMPI_Win_free(Handle<MPI_Win>* window);

void construct_communicator(Wrapper* object) asm("_ZN3MPI4CommC2Ev");
void free_datatype(Wrapper* object) asm("_ZN3MPI8Datatype4FreeEv");
void free_window(Wrapper* object) asm("_ZN3MPI3Win4FreeEv");

void construct_communicator(Wrapper* object) { object->handle = &ompi_mpi_comm_null; }
void free_datatype(Wrapper* object) { PMPI_Type_free(&object->handle); }
void free_window(Wrapper* object) { PMPI_Win_free(&object->handle); }

// MPI::Op::Init calls the first, and makes an operator of the second.
[[noreturn]] void ompi_op_set_cxx_callback() {
  std::fputs(
      "tessera: the program uses MPI::Op of the C++ bindings, which MPI-3.0 removed. Use MPI_Op_create.\n",
      stderr);
  std::_Exit(native.MPI_Abort(MPI_COMM_WORLD, MPI_ERR_UNSUPPORTED_OPERATION));
}
[[noreturn]] void ompi_mpi_cxx_op_intercept() { ompi_op_set_cxx_callback(); }
}
#pragma GCC visibility pop

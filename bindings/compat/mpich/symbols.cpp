// The symbols that only MPICH has.
#include "bindings/compat/entry_point.hpp"

using namespace tessera::compat;

namespace {

int unsupported() { return ErrorCode::to_foreign(MPI_ERR_UNSUPPORTED_OPERATION); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// Tessera's header has macros of these names.
int* exported_unweighted asm("MPI_UNWEIGHTED") = MPI_UNWEIGHTED;
int* exported_no_weights asm("MPI_WEIGHTS_EMPTY") = MPI_WEIGHTS_EMPTY;
MPI_T_pvar_handle exported_all_handles asm("MPI_T_PVAR_ALL_HANDLES") = MPI_T_PVAR_ALL_HANDLES;

int MPIR_Dup_fn(int, int, void*, void* value, void** copy, int* keep) {
  *copy = value;
  *keep = 1;
  return MPI_SUCCESS;
}

// For GPUs. Programs linked with -z now need these symbols to exist.
int MPIX_Irecv_enqueue() { return unsupported(); }
int MPIX_Isend_enqueue() { return unsupported(); }
int MPIX_Waitall_enqueue() { return unsupported(); }

// Programs that start MPI from C call this to have the common blocks looked up, which the loader has done.
void mpirinitf_() {}
}
#pragma GCC visibility pop

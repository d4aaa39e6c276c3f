// The symbols that only MPICH has.
#include "bindings/compat/entry_point.hpp"
#include "bindings/fortran/sentinels.hpp"

using namespace tessera::compat;

namespace {

int unsupported() { return ErrorCode::to_foreign(MPI_ERR_UNSUPPORTED_OPERATION); }

}  // namespace

// The common blocks of Fortran that hold several sentinels.
struct FirstBlock {
  int bottom;
  int in_place;
  Status status_ignore;
};

struct SecondBlock {
  Status statuses_ignore;
  int errcodes_ignore;
};

struct CharacterBlock {
  char argvs_null;
  char argv_null;
};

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

// For GPUs. Programs that are bound at once need these to exist.
int MPIX_GPU_query_support(int /*kind*/, int* is_supported) {
  *is_supported = 0;
  return MPI_SUCCESS;
}
int MPIX_Query_hip_support() { return 0; }
int MPIX_Query_ze_support() { return 0; }
int MPIX_Irecv_enqueue() { return unsupported(); }
int MPIX_Isend_enqueue() { return unsupported(); }
int MPIX_Waitall_enqueue() { return unsupported(); }

// A program's own common blocks take the place of these.
alignas(64) FirstBlock mpipriv1_;
alignas(64) SecondBlock mpipriv2_;
alignas(64) CharacterBlock mpiprivc_;
alignas(64) int mpifcmb5_, mpifcmb9_, mpifcmba_;

Status* MPI_F_STATUS_IGNORE = &mpipriv1_.status_ignore;
Status* MPI_F_STATUSES_IGNORE = &mpipriv2_.statuses_ignore;
Status* MPI_F08_STATUS_IGNORE = &mpipriv1_.status_ignore;
Status* MPI_F08_STATUSES_IGNORE = &mpipriv2_.statuses_ignore;

// Programs that start MPI from C call it to have the common blocks looked up, which the loader has done.
void mpirinitf_() {}
}
#pragma GCC visibility pop

constinit const tessera::fortran::Sentinels tessera::fortran::sentinels{
    .bottom = &mpipriv1_.bottom,
    .in_place = &mpipriv1_.in_place,
    .buffer_automatic = &mpifcmba_,
    .errcodes_ignore = &mpipriv2_.errcodes_ignore,
    .unweighted = &mpifcmb5_,
    .weights_empty = &mpifcmb9_,
    .argv_null = &mpiprivc_.argv_null,
    .argvs_null = &mpiprivc_.argvs_null,
    .status_ignore = &mpipriv1_.status_ignore,
    .statuses_ignore = &mpipriv2_.statuses_ignore};

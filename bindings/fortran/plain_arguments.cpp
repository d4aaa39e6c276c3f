#include "bindings/fortran/plain_arguments.hpp"

// The linker warns unless they are aligned at least as gfortran aligns common blocks.
#pragma GCC visibility push(default)
extern "C" {
alignas(64) int tessera_bottom_, tessera_in_place_, tessera_buffer_automatic_;
alignas(64) int tessera_errcodes_ignore_, tessera_unweighted_, tessera_weights_empty_;
alignas(64) char tessera_argv_null_, tessera_argvs_null_;
alignas(64) int tessera_status_ignore_[MPI_F_STATUS_SIZE], tessera_statuses_ignore_[MPI_F_STATUS_SIZE];
}
#pragma GCC visibility pop

namespace tessera::fortran {

void* c_buffer(void* buffer) {
  if (buffer == &tessera_in_place_) return MPI_IN_PLACE;
  if (buffer == &tessera_bottom_) return MPI_BOTTOM;
  return buffer == &tessera_buffer_automatic_ ? MPI_BUFFER_AUTOMATIC : buffer;
}

int* c_integers(int* integers) {
  if (integers == &tessera_unweighted_) return MPI_UNWEIGHTED;
  if (integers == &tessera_weights_empty_) return MPI_WEIGHTS_EMPTY;
  return integers == &tessera_errcodes_ignore_ ? MPI_ERRCODES_IGNORE : integers;
}

MPI_Status* c_status(MPI_Status* status) {
  return status == MPI_F08_STATUS_IGNORE || status == MPI_F08_STATUSES_IGNORE ? MPI_STATUS_IGNORE : status;
}

int copy_status(const MPI_Status* from, MPI_Status* to) {
  if (from == MPI_STATUS_IGNORE || to == MPI_STATUS_IGNORE) {
    PMPI_Comm_call_errhandler(MPI_COMM_SELF, MPI_ERR_ARG);
    return MPI_ERR_ARG;
  }
  *to = *from;
  return MPI_SUCCESS;
}

std::vector<MPI_Aint> widened(const int* integers, int count) {
  return {integers, integers + (count < 0 ? 0 : count)};
}

}  // namespace tessera::fortran

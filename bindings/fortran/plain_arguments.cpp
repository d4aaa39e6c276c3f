#include "bindings/fortran/plain_arguments.hpp"

namespace tessera::fortran {

void* c_buffer(void* buffer) {
  if (is_sentinel(buffer, &Sentinels::in_place)) return MPI_IN_PLACE;
  if (is_sentinel(buffer, &Sentinels::bottom)) return MPI_BOTTOM;
  return is_sentinel(buffer, &Sentinels::buffer_automatic) ? MPI_BUFFER_AUTOMATIC : buffer;
}

int* c_integers(int* integers) {
  if (is_sentinel(integers, &Sentinels::unweighted)) return MPI_UNWEIGHTED;
  if (is_sentinel(integers, &Sentinels::weights_empty)) return MPI_WEIGHTS_EMPTY;
  return is_sentinel(integers, &Sentinels::errcodes_ignore) ? MPI_ERRCODES_IGNORE : integers;
}

MPI_Status* c_status(MPI_Status* status) {
  const bool is_ignored =
      is_sentinel(status, &Sentinels::status_ignore) || is_sentinel(status, &Sentinels::statuses_ignore);
  return is_ignored ? MPI_STATUS_IGNORE : status;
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

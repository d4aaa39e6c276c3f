// The common blocks of Open MPI's Fortran interfaces. A program's own take their place.
#include "bindings/fortran/sentinels.hpp"
#include "family.hpp"

using tessera::compat::Status;

namespace {

constinit int lacking = 0;  // Stands for a sentinel that programs cannot name.

}  // namespace

#pragma GCC visibility push(default)
extern "C" {
alignas(64) int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_;
alignas(64) int mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
alignas(64) char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
alignas(64) Status mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_;

Status* MPI_F_STATUS_IGNORE = &mpi_fortran_status_ignore_;
Status* MPI_F_STATUSES_IGNORE = &mpi_fortran_statuses_ignore_;
Status* MPI_F08_STATUS_IGNORE = &mpi_fortran_status_ignore_;
Status* MPI_F08_STATUSES_IGNORE = &mpi_fortran_statuses_ignore_;
}
#pragma GCC visibility pop

constinit const tessera::fortran::Sentinels tessera::fortran::sentinels{
    .bottom = &mpi_fortran_bottom_,
    .in_place = &mpi_fortran_in_place_,
    .buffer_automatic = &lacking,
    .errcodes_ignore = &mpi_fortran_errcodes_ignore_,
    .unweighted = &mpi_fortran_unweighted_,
    .weights_empty = &mpi_fortran_weights_empty_,
    .argv_null = &mpi_fortran_argv_null_,
    .argvs_null = &mpi_fortran_argvs_null_,
    .status_ignore = &mpi_fortran_status_ignore_,
    .statuses_ignore = &mpi_fortran_statuses_ignore_,
    .a_symbol = "mpi_fortran_in_place_"};

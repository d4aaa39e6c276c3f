#!/bin/bash
# mpiexec's -initial-errhandler and the info key mpi_initial_errhandler give a program its first error handler, which
# also takes the errors before MPI_Init and after MPI_Finalize. Other programs and children keep the default.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_initial_errhandler.c" starts_with

works mpiexec -initial-errhandler mpi_errors_return -n 2 -x ALSO_WITHOUT_THE_WORLD=1 ./starts_with mpi_errors_return
works mpiexec -initial-errhandler MPI_ERRORS_ABORT ./starts_with mpi_errors_abort : ./starts_with mpi_errors_are_fatal
refused mpiexec -initial-errhandler ignore ./job
says 'must be one of mpi_errors_are_fatal'

works mpiexec -n 1 ./starts_with mpi_errors_are_fatal MPI_Errors_Return mpi_errors_return
works ./starts_with mpi_errors_are_fatal mpi_errors_abort mpi_errors_abort
works mpiexec -initial-errhandler mpi_errors_return -n 1 ./starts_with mpi_errors_return - mpi_errors_are_fatal
refused mpiexec -n 1 ./starts_with mpi_errors_are_fatal ignore mpi_errors_return
says 'mpi_initial_errhandler is "ignore"'

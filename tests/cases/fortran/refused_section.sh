#!/bin/bash
# The error for an array section that a call cannot use names that call.
# shellcheck source=/dev/null
. "$CASES/_helpers.sh"

cat >refused.f90 <<'END'
program refused
  use mpi_f08
  integer :: sparse(8) = 0
  call MPI_Init()
  call MPI_Send(sparse(::2), 5, MPI_INTEGER, 0, 0, MPI_COMM_WORLD)
  call MPI_Finalize()
end program
END
mpifort refused.f90 -o refused
refused mpiexec -n 1 ./refused
says 'MPI_Send on rank 0: the count and datatype reach beyond the array section'
never_says call_errhandler

#!/bin/bash
# With mpi_async_progress a rank's operations complete while it is outside MPI, and deadlocks are still found.
# shellcheck source=/dev/null
. "$CASES/_helpers.sh"
build "$HERE/_computing_job.c" computing_job

for btl in sm tcp; do
    job=(mpiexec --mca mpi_async_progress 1 --mca btl "self,$btl" -n 2 ./computing_job)
    rm -f ./*.done
    works "${job[@]}"
    refused "${job[@]}" deadlock
    says deadlock
    says 'MPI_Recv from rank 1'
done

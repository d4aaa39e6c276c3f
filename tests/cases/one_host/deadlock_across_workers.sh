#!/bin/bash
# A deadlock is proved and explained when its communicators are on different workers.
# seconds: 60
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

build "$HERE/_stuck_on_workers.c" stuck
refused mpiexec --mca mpi_workers 4 -n 2 ./stuck
says '[Dd]eadlock'
says 'MPI_Ssend.*4711'
says 'MPI_Recv.*4711'
says 'another communicator'

#!/bin/bash
# Any thread may open a session at any time, and one that is slow in a signal handler does not pass for a deadlock.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

build "$HERE/_threads.c" threads
for scenario in single funneled sessions late_session; do
    works mpiexec -n 2 ./threads $scenario
done
works mpiexec --mca btl self,tcp -n 2 ./threads sessions

build "$HERE/_slow_handler.c" slow_handler
works mpiexec --mca mpi_async_progress 1 -n 2 ./slow_handler

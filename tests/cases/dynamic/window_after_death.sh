#!/bin/bash
# After a death, MPI_Win_free still finishes the operations among the survivors, so that none outlasts the window.
# shellcheck source=/dev/null
. "$CASES/_helpers.sh"

build "$HERE/_window_after_death.c" window
for btl in sm tcp; do
    works mpiexec --with-ft ulfm --mca btl self,$btl -n 3 ./window
    says '^got 1$'
done

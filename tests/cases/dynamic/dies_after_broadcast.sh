#!/bin/bash
# A collective in which the dead rank had done its part still succeeds for a slower rank; the next one fails.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_dies_after_broadcast.c" broadcast
works mpiexec --with-ft ulfm -n 2 ./broadcast
says '^got 42$'

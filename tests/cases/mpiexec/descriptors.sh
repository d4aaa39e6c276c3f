#!/bin/bash
# Three descriptors for each rank suffice, and a limit that is too low is explained.
# shellcheck source=../_stress.sh
. "$CASES/_stress.sh"

ulimit -n 120
ends 0 mpiexec -n 40 --output-filename logs echo up
[[ $(wc -l <out) == 40 ]] || fail "expected 40 lines"
ends 1 mpiexec -n 100 sleep 300
mentions 'ulimit -n'

#!/bin/bash
# Printed lines survive a crash on the drop-in libraries too, and under another launcher.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

survives() {
    refused "$@"
    [[ $(grep -cE '(early|late) line' log) == 4 ]] || fail "lines are lost by: $*"
}

for compiler in mpicc.openmpi mpicc.mpich mpicc; do
    $compiler "$CASES/launcher/_talker.c" -o talker
    survives mpiexec -n 2 ./talker crash
done
survives mpiexec.mpich -n 2 ./talker crash

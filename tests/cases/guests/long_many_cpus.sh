#!/bin/bash
# On a real kernel with 32 CPUs in two packages of two NUMA nodes, bound ranks get a level for each kind of domain,
# and their collectives, messages and windows are right.
# seconds: 3000
# shellcheck source=_guests.sh
. "$HERE/_guests.sh"
build "$CASES/one_host/_windows.c" windows

# The ranks signal through a file, and only /tmp can be written there.
# shellcheck disable=SC2016  # The guest's shell expands these.
GUESTS_TCG=thread=single in_guests --cpus 2,2,8 --memory 2048 1 bash -ec '
    mpiexec --explain --bind-to core --mca bcol_sm_warm_up 0 -n 32 ./job
    mpiexec --wdir /tmp -n 2 "$PWD/windows" dynamic absent'
says '^right on 32$'
says 'hierarchy of 32 ranks: .*\(4 groups of 8\), package \(2 groups of 2\), host \(1 group of 2\)'

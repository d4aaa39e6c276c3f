#!/bin/bash
# Created and dynamic windows within a host need no help from the target, unless the system forbids that.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

build "$HERE/_windows.c" windows

test_every_operation_ends_while_the_target_is_outside_mpi() {
    for flavour in created from_alloc_mem dynamic; do works mpiexec -n 2 "$COMMON/windows" $flavour absent; done
}

test_updates_are_atomic_whoever_carries_them_out() {
    for flavour in created from_alloc_mem dynamic; do
        for ranks in 2 4; do works mpiexec -n $ranks "$COMMON/windows" $flavour contended; done
    done
}

test_the_target_takes_over_in_silence_where_single_copy_is_denied() {
    for flavour in created dynamic; do
        for scenario in denied denied_later writes_denied; do
            works mpiexec -n 2 "$COMMON/windows" $flavour $scenario
            never_says .
        done
    done
}

#!/bin/bash
# Under other launchers a rank stays in its job until it exits, its children stay out of it, and a job that
# cannot go on ends with a failure.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
# shellcheck source=_launchers.sh
. "$HERE/_launchers.sh"
build "$HERE/_life.c" life
build "$HERE/_deserter.c" deserter

still_runs() { ps -o stat= -p "$(paste -sd, ranks)" | grep -qv Z; }

for launch in by_pmi1 by_pmi2 by_port by_pmix; do
    right_on 3 $launch -n 3 ./life sessions
    [[ $(grep -c '^mpi://WORLD has 3$' log) == 2 ]] || fail "$launch: the sessions did not both meet"
    right_on 3 $launch -n 3 ./life children
    [[ $(grep -c '^right on 1$' log) == 2 ]] || fail "$launch: the children did not run alone"

    ends_with 42 $launch -n 3 ./life abort
    says 'rank 1 called MPI_Abort with code 42'
    ends_with 1 $launch -n 3 ./deserter
    says 'rank 1 on .* exited without calling MPI_Finalize'

    rm -f ranks
    attempt $launch -n 2 ./life orphan
    for _ in {1..50}; do if still_runs; then sleep 0.1; fi; done
    [[ $(wc -l <ranks) == 2 ]] || fail "$launch: the ranks did not start"
    ! still_runs || fail "$launch: ranks outlive their launcher"
done

# A script runs one program after another where the launcher allows it, and is told so where not.
right_on 3 by_pmix -n 3 sh -c './job >/dev/null && ./job'
# One rank's first program ends while the others' second ones wait for it.
# shellcheck disable=SC2016  # The ranks expand these.
right_on 3 by_pmix -n 3 sh -c './life "lingers$PMIX_RANK" >/dev/null && ./job'
# The server takes a program that leaves by _exit for dead, as it now and then does one that disconnects. It
# reports the loss a second later.
# shellcheck disable=SC2016  # The ranks expand these.
right_on 3 by_pmix -n 3 sh -c './life "vanishes$PMIX_RANK" >/dev/null && sleep 2 && ./job'
ends_with 1 by_pmix -n 3 sh -c './life vanishes1 && sleep 2 && ./job'
says 'takes rank . and the other ranks of its host for dead'
ends_with 1 by_pmi1 -n 1 sh -c './job && ./job || exit 1'
says 'has run an MPI program before'

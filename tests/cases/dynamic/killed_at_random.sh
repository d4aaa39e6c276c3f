#!/bin/bash
# Ranks die at random moments in mixed traffic, and the survivors come to the right sum: on one host, over TCP,
# and across hosts. RUNS_ON_ONE_HOST and RUNS_ACROSS_HOSTS ask for a longer soak.
# seconds: 3600
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster 3
build "$HERE/_killed_at_random.c" killed

# survive SEED OPTION...
survive() {
    mpiexec --with-ft ulfm --timeout 30 "${@:2}" ./killed "$1" >log 2>&1 || fail "seed $1 failed with: ${*:2}"
    says '^right$'
    never_says '^line ' # A failed check ends its rank, which would pass for one more death.
}

selections=('' '--mca coll ^ml' '--mca btl self,tcp' '--mca coll basic' '--mca btl_sm_ring_limit 0')
for ((seed = 1; seed <= ${RUNS_ON_ONE_HOST:-20}; seed++)); do
    # shellcheck disable=SC2086  # Several words.
    survive $seed -n $((3 + seed % 4)) ${selections[seed % 5]}
done
for ((seed = 1; seed <= ${RUNS_ACROSS_HOSTS:-4}; seed++)); do
    survive $seed --host node1:2,node2:$((1 + seed % 2)),node3:2
done

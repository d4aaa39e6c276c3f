#!/bin/bash
# Ranks die at random moments in mixed traffic, or while they make windows, files and communicators and spawn. The
# survivors come to the right sum: on one host, and across hosts over TCP and libfabric.
# RUNS_ON_ONE_HOST and RUNS_ACROSS_HOSTS ask for a longer soak.
# seconds: 3600
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster 3
build "$HERE/_killed_at_random.c" traffic
build "$HERE/_killed_in_creations.c" creations

# survive SEED OPTION...
survive() {
    for program in traffic creations; do
        mpiexec --with-ft ulfm --timeout 30 "${@:2}" ./$program "$1" >log 2>&1 ||
            fail "$program failed with seed $1 and: ${*:2}"
        says '^right$'
        never_says '^line ' # A failed check ends its rank, which would pass for one more death.
    done
}

selections=('' '--mca coll ^ml' '--mca btl self,tcp' '--mca coll basic' '--mca btl_sm_ring_limit 0'
    '--mca btl_sm_eager_limit 0' '')
for ((seed = 1; seed <= ${RUNS_ON_ONE_HOST:-20}; seed++)); do
    # shellcheck disable=SC2086  # Several words.
    survive $seed -n $((4 + seed % 3)) ${selections[seed % 7]}
done
networks=(tcp ofi)
for ((seed = 1; seed <= ${RUNS_ACROSS_HOSTS:-4}; seed++)); do
    survive $seed --host node1:2,node2:$((1 + seed % 2)),node3:2 --mca btl "self,sm,${networks[seed / 2 % 2]}"
done

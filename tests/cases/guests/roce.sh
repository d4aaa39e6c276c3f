#!/bin/bash
# Between two hosts with RoCE cards, short jobs end rightly one after another: on ucx, which is the default
# there, and on ofi. A rank that goes to sleep just as a message arrives still gets it.
# ROCE_JOBS says how many jobs run on each.
# seconds: 3000
# shellcheck source=_guests.sh
. "$HERE/_guests.sh"
build "$HERE/_roce_traffic.c" traffic
jobs=${ROCE_JOBS:-2}

# shellcheck disable=SC2016  # The guest's shell expands these.
in_guests --rdma 2 bash -ec '
    for ((job = 0; job < $0; job++)); do
        mpiexec --explain --timeout 120 --host node1,node2 ./traffic
        mpiexec --explain --timeout 120 --host node1,node2 --mca btl ^ucx ./traffic
    done' "$jobs"
for btl in ucx ofi; do
    [[ $(grep -c "^btl: $btl\$" log) == "$jobs" ]] || fail "not all of $jobs jobs ran on $btl"
done
[[ $(grep -c '^right$' log) == $((2 * jobs)) ]] || fail "not all jobs were right"

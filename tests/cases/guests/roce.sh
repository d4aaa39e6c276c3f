#!/bin/bash
# Between two hosts with RoCE cards, short jobs end rightly one after another: on ucx, which is the default
# there, and on ofi. A rank that goes to sleep just as a message arrives still gets it. Long messages go from
# buffer to buffer, a buffer is registered once, and a registration does not outlive its pages. Windows of every
# kind are read and written while their target makes no call.
# ROCE_JOBS says how many jobs run on each.
# seconds: 3000
# shellcheck source=_guests.sh
. "$HERE/_guests.sh"
build "$HERE/_roce_traffic.c" traffic
build "$HERE/_changing_memory.c" changing_memory
build "$CASES/networks/_rdma_windows.c" windows
jobs=${ROCE_JOBS:-2}

# shellcheck disable=SC2016  # The guest's shell expands these.
in_guests --rdma 2 bash -ec '
    for ((job = 0; job < $0; job++)); do
        mpiexec --explain --timeout 120 --host node1,node2 ./traffic
        mpiexec --explain --timeout 120 --host node1,node2 --mca btl ^ucx ./traffic
    done
    for btl in ucx ofi; do
        job=(mpiexec --timeout 120 --host node1,node2 --mca btl self,$btl)
        "${job[@]}" ./changing_memory
        "${job[@]}" --mca btl_base_verbose 1 ./changing_memory reuse
        "${job[@]}" ./windows leave_alone briefly reattach contend
    done' "$jobs"
for btl in ucx ofi; do
    says_times "$jobs" "^btl: $btl\$"
    says_times 2 "btl/$btl.* 10 long messages have come with no copy; registrations of buffers: 1\$"
done
says_times $((2 * jobs + 6)) '^right$'

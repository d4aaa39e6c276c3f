#!/bin/bash
# Across hosts a deadlock is reported and a crash is named; a profile covers all ranks, and a trace holds all
# that share its file, and nothing of an earlier job.
# seconds: 90
# shellcheck source=../_helpers.sh disable=SC2016
. "$CASES/_helpers.sh"
on_cluster 2
build "$HERE/_stuck.c" stuck
hosts=(--host 'node1:2,node2:2')
refused mpiexec "${hosts[@]}" ./stuck
says 'deadlock'
says 'rank 3: MPI_Recv from rank 0 with tag 2'
says 'tag 1 is waiting'
refused mpiexec "${hosts[@]}" ./stuck crash
says 'rank 3 .* on node2. was killed by SIGABRT'
never_says 'lost its connection'

# ranks_in FILE, and how often each began.
ranks_in() {
    python3 -c 'import json, sys
print(*sorted(event["pid"] for event in json.load(sys.stdin)["traceEvents"] if event["name"] == "process_name"))' <"$1"
}
for _ in 1 2; do
    right_on 4 mpiexec "${hosts[@]}" --trace /dev/shm/own.json ./job
    right_on 4 mpiexec "${hosts[@]}" --profile --mca no_such_thing 1 --trace shared.json ./job
done
says 'profile of 4 ranks'
says_once no_such_thing
[[ $(ranks_in shared.json) == '0 1 2 3' ]] || fail "wrong ranks in the shared trace"
[[ $(ranks_in <(ssh node2 cat /dev/shm/own.json)) == '2 3' ]] || fail "wrong ranks in node2's own trace"

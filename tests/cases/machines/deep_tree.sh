#!/bin/bash
# A job whose daemons were started by other daemons gives right results, and its start takes no fence.
# seconds: 90
# shellcheck source=../_helpers.sh disable=SC2016
. "$CASES/_helpers.sh"
on_cluster 5
hosts=(--mca plm_fan_out 2 --host 'node1,node2,node3,node4,node5')
works mpiexec "${hosts[@]}" sh -c 'echo "$(hostname)<${SSH_CLIENT%% *}"'
[[ $(sort log | tail -n 4 | xargs) == 'node2<10.77.0.1 node3<10.77.0.1 node4<10.77.0.2 node5<10.77.0.2' ]] ||
    fail "wrong tree"
right_on 10 mpiexec "${hosts[@]}" -ppn 2 --mca plm_base_verbose 1 ./job
says 'on node5, 2 ranks asked for 2 puts, [0-9]+ gets, 0 fences'

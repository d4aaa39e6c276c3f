#!/bin/bash
# A rank that waits for the address of one that has yet to start still moves its other messages.
# seconds: 60
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster 3
build "$HERE/_late_rank.c" late

for hosts in node1:3 node1,node2,node3; do
    rm -f received
    works mpiexec --mca btl self,tcp --host $hosts -n 1 ./late 0 : -n 1 ./late 1 : -n 1 ./late 2
done

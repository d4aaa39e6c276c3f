#!/bin/bash
# try_lookup says "not yet" for a rank that has not started, and gives its address once it has.
# seconds: 60
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster 2
build_with_probe "$HERE/_not_yet.c" not_yet

for hosts in node1:2 node1,node2; do
    rm -f asked answered
    works mpiexec --host $hosts -n 1 ./not_yet 0 : -n 1 ./not_yet 1
done

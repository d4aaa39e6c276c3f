#!/bin/bash
# The example loses a rank, spawns a replacement and ends with the right answer, on one host and across hosts.
# seconds: 60
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster 2
build "$SOURCE/examples/survivor/survivor.c" survivor
for hosts in node1:4 node1:1,node2:3; do
    works mpiexec --with-ft ulfm --host $hosts ./survivor
    says '^replacing 1 rank, and going back to step 1200$'
    says '^the result is right$'
done

#!/bin/bash
# A window, a communicator and a file take a rank no more memory in a large job than in a small one.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster 16
build "$HERE/_objects.c" objects

# Each half of either job spans hosts, so that both have the same levels.
read -ra small < <(mpiexec --host "$(echo node{1..4} | tr ' ' ,)" -ppn 4 -n 16 ./objects)
read -ra large < <(mpiexec --host "$(echo node{1..16} | tr ' ' ,)" -ppn 4 -n 64 ./objects)
echo "bytes on 16 ranks: ${small[*]}; on 64: ${large[*]}"
for kind in 0 1 2; do
    ((large[kind] < small[kind] + 2 * (64 - 16))) || fail "an object takes 2 bytes or more for each further rank"
done

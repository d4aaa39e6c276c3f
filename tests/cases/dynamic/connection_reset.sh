#!/bin/bash
# After one connection between two live ranks is reset, a rank that the others count as dead is ended, and the
# others finish.
# seconds: 70
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster 2
build "$HERE/_connection_reset.c" reset
mpiexec --timeout 25 --with-ft ulfm --host node1:2,node2:2 ./reset >log 2>&1 &
launcher=$!
until [[ -s pid ]]; do
    kill -0 $launcher || fail "the job did not start"
    sleep 0.1
done
ends=$(ss -Htnp state established dst 10.77.0.2 | awk -v owner="pid=$(<pid)," 'index($0, owner) { print $3 }')
for end in $ends; do ss -K -Htn src "$end" >/dev/null; done
wait $launcher || fail "the job failed"
says 'has lost its connection to it'

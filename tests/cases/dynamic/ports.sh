#!/bin/bash
# Separately started jobs and singletons connect through ports, on one host and across hosts. Stray clients, stale names
# and a client that dies after it has disconnected do not disturb a server; one that dies before that ends it.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster 2
build "$HERE/_ports.c" ports

# serve COMMAND...: in the background, until `served` has seen it end well.
serve() {
    rm -f name second
    timeout 60 "$@" >server.log 2>&1 &
    server=$!
}
served() {
    wait $server || { cp server.log log && fail "the server failed"; }
    cp server.log log
}

works mpiexec -n 2 ./ports bad -

ends_with 124 mpiexec --timeout 2 -n 1 ./ports serve name 1
says 'rank 0: polling with MPI_Comm_accept for another job'

serve mpiexec --explain -n 2 ./ports serve name 3
until [[ -e name ]]; do sleep 0.05; done
number=$(cut -d, -f3 name)
exec {silent}<>"/dev/tcp/127.0.0.1/$number" {talking}<>"/dev/tcp/127.0.0.1/$number"
printf '%064d' 0 >&$talking
sed -E 's/^(([^,]*,){3})[0-9a-f]{8}/\100000000/' name >forged
refused ./ports visit forged
works ./ports visit name
./ports visit name and-die && fail "the client did not die"
works mpiexec -n 3 ./ports visit name
served
exec {silent}>&- {talking}>&-
says '^5 on the first host$'
says '^btl: sm$'

for hosts in node1:1 node2:1; do
    serve ./ports serve name 1
    refused mpiexec --host $hosts ./ports desert name
    ! wait $server || fail "the server did not miss its client"
    cp server.log log
    says 'has lost rank 0 of a connected job'
done

serve ./ports listen name
works ./ports dial name
served
says '^2 on the first host$'

for btl in ^ucx,ofi self,tcp; do
    export TESSERA_MCA_btl=$btl
    serve mpiexec -n 2 ./ports hub name
    mpiexec --host node2:2 ./ports early name &
    early=$!
    works mpiexec --host node1:1,node2:1 ./ports late name
    wait $early
    served
    says '^3 on the first host$'
done

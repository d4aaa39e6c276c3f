#!/bin/bash
# MPI_Finalize returns on every rank although the network loses packets, where it is the provider that sends
# them again, and only for as long as their sender lives.
# seconds: 90
# shellcheck source=_networks.sh
. "$HERE/_networks.sh"
build "$CASES/_hello.c" hello

for host in node1 node2; do lose $host meta l4proto udp numgen random mod 100 '<' 25; done
for job in {1..10}; do
    start "$job" --host node1,node2 --mca btl self,ofi --mca btl_ofi_provider 'udp;ofi_rxd' ../hello
done
for job in {1..10}; do ends "$job" 0; done

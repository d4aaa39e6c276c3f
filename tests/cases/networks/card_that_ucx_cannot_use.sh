#!/bin/bash
# Beside an RDMA card that UCX cannot use, btl tcp carries a job across hosts, and UCX's own TCP does only if it
# is asked for.
# seconds: 90
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster 2

for host in node1 node2; do
    # shellcheck disable=SC2029  # The hosts share this folder.
    ssh $host "mkdir $PWD/$host && mount --bind /sys/class $PWD/$host && mount -t tmpfs tmpfs /sys/class &&
        cp -a $PWD/$host/net /sys/class && mkdir -p /sys/class/infiniband/card0"
done
job=(mpiexec --explain --host 'node1,node2' --mca btl 'self,ucx,tcp' ./job)
right_on 2 "${job[@]}"
says '^btl: tcp$'
says 'UCX can use no RDMA card here'
UCX_NET_DEVICES=eth0 right_on 2 "${job[@]}"
says '^btl: ucx$'

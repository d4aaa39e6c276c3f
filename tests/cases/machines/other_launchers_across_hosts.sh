#!/bin/bash
# Under other launchers the ranks learn who shares a host, in any order, and whether or not the launcher's own
# host has ranks.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
# shellcheck source=_launchers.sh
. "$HERE/_launchers.sh"
on_cluster 4
build "$HERE/_neighbours.c" neighbours
export TESSERA_MCA_mpi_explain=1 OMPI_MCA_oob_tcp_if_include=eth0

for hosts in node1:2,node2:2,node3:1 node2:2,node3:2,node4:1 node4:1,node2:4; do
    right_on 5 by_pmi1 -hosts $hosts -n 5 ./neighbours
    right_on 5 by_pmi2 -hosts $hosts -n 5 ./neighbours
    for order in slot node; do
        right_on 5 by_pmix --host $hosts --map-by $order -n 5 ./neighbours
        never_says 'gave no process mapping'
    done
done

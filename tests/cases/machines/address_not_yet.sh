#!/bin/bash
# try_lookup says "not yet" for a rank that has not started, and gives its address once it has.
# seconds: 60
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster 2
mpicc -shared -fPIC "$HERE/_probe.c" -o mca_btl_probe.so
mpicc "$HERE/_not_yet.c" "$PWD/mca_btl_probe.so" -o not_yet
export TESSERA_MCA_mca_base_component_path=$PWD

for hosts in node1:2 node1,node2; do
    rm -f asked answered
    works mpiexec --host $hosts -n 1 ./not_yet 0 : -n 1 ./not_yet 1
done

#!/bin/bash
# A first send over TCP does not block while the launcher is slow to give the peer's address.
# seconds: 60
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster 2
build "$HERE/_slow_launcher.c" slow_launcher
works mpiexec --mca btl self,sm,tcp --host node1:2,node2:2 ./slow_launcher

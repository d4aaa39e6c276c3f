#!/bin/bash
# Children take the free slots first, go where the key host says, and start a daemon there if need be.
# seconds: 120
# shellcheck source=_family.sh
. "$HERE/_family.sh"
on_cluster 3

children_on() { says_times "$2" "^child on $1 "; }

finishes mpiexec --host node1:2,node2:2 -n 2 ./family place 2
children_on node2 2
says 'universe of 4$'
finishes mpiexec --host node2:1,node3:1 -n 1 ./family place 3
children_on node3 2
finishes mpiexec -n 1 ./family place 2 host node2,node3
children_on node2 1
children_on node3 1
finishes ./family place 1 add-host node3:4 host node3
children_on node3 1

finishes mpiexec --host node2:1,node3:1 -n 2 ./family generations
finishes mpiexec --host node2:1,node3:2 -n 1 ./family commands
finishes mpiexec --host node1:1,node2:2 -n 1 ./family fail ./missing part
says 'on node2: cannot run "./missing"'

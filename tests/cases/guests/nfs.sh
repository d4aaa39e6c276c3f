#!/bin/bash
# On NFS 3 and 4, ranks on two hosts keep and see each other's data, sizes and names, as the standard says. Where
# locks reach only one host, the calls that need them are refused. A crash leaves nothing beside the data.
# seconds: 900
# shellcheck source=_guests.sh
. "$HERE/_guests.sh"
mpicc -O1 -rdynamic "$HERE/_nfs_rules.c" -o nfs_rules
in_guests --nfs 3 2 bash "$HERE/_nfs_mounts.sh" node1,node2 1 vers=3 vers=4.2 vers=3,nolock

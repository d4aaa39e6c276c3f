#!/bin/bash
# What nfs.sh checks, with two ranks on each host, more rounds, and more versions and options of NFS.
# seconds: 3000
# shellcheck source=_guests.sh
. "$HERE/_guests.sh"
mpicc -O1 -rdynamic "$HERE/_nfs_rules.c" -o nfs_rules
in_guests --nfs 3 2 bash "$HERE/_nfs_mounts.sh" node1:2,node2:2 3 \
    vers=3 vers=4.0 vers=4.1,nocto vers=4.2 vers=3,nocto,local_lock=flock vers=3,local_lock=posix

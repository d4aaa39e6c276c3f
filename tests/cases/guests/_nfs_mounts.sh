#!/bin/bash
# _nfs_mounts.sh HOSTS ROUNDS OPTIONS...: on the first of two guests, runs ./nfs_rules on a mount with each list of
# options. The clients trust their caches for ten minutes, so that nothing comes right by waiting.
set -euo pipefail
hosts=$1 rounds=$2 program=$PWD/nfs_rules
shift 2

on_both() {
    ssh node2 sh <<<"$1" &
    sh -c "$1"
    wait $!
}

# Looks through a mount that caches nothing.
hidden_files() { find "/tmp/uncached/$1" -name '.?*'; }

mkdir /tmp/uncached
mount -t nfs -o vers=3,noac,nosharecache node250:/nfs /tmp/uncached

for options; do
    echo "== $options"
    [[ $options == vers=3* ]] && path=/nfs || path=/
    [[ $options == *nolock* || $options =~ local_lock=(posix|all) ]] && locks=no_locks || locks='locks'
    mkdir "/tmp/uncached/$options"
    on_both "modprobe nfsv4 && mkdir /tmp/$options &&
        mount -t nfs -o $options,actimeo=600,nosharecache node250:$path /tmp/$options"
    job=(mpiexec --host "$hosts" --wdir "/tmp/$options/$options" "$program")

    "${job[@]}" "$locks" "$rounds"
    ! "${job[@]}" crash 1 2>/dev/null || exit 1
    [[ -e /tmp/uncached/$options/crashed ]]
    # The kernel deletes in the background what a dead process had open.
    for _ in {1..50}; do
        [[ -n $(hidden_files "$options") ]] || break
        sleep 0.2
    done
    [[ -z $(hidden_files "$options") ]] || { echo "left behind: $(hidden_files "$options")" && exit 1; }
done

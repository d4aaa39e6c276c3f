#!/bin/bash
# Ranks on several hosts aggregate and share a pointer, and a crash leaves nothing beside the data.
# shellcheck source=/dev/null
. "$CASES/_helpers.sh"
on_cluster 2
build "$HERE/_io_job.c" io_job
mkdir files

for way in collective shared; do
    works mpiexec --host node1:2,node2:2 ./io_job files/data $way 3000
    says_times 4 ': 0 wrong, no error'
done
refused mpiexec --host node1:2,node2:2 ./io_job files/data crash 1
[[ $(ls -A files) == data ]] || fail "left behind: $(ls -A files)"

build "$HERE/_io_pointer_file.c" io_pointer_file
for folder in rank{0..3}; do
    mkdir "$folder"
    ln -s ../files/data "$folder/link"
    seq 100 >"$folder/copy"
done
works mpiexec --host node1:2,node2:2 ./io_pointer_file

#!/bin/bash
# Interleaved data becomes a few large reads and writes, and MPI_File_sync flushes. Short and interrupted calls
# are carried on. A full disk or a limit on sizes is an error on every rank, which names the file and the cause.
# shellcheck source=/dev/null
. "$CASES/_helpers.sh"
build "$HERE/_io_job.c" io_job
cc -shared -fPIC "$HERE/_io_faults.c" -o faults.so

watched() { works mpiexec -n "$1" env LD_PRELOAD="$PWD/faults.so" ./io_job data "${@:2}"; }

watched 3 collective 1000000
says_times 3 ': 0 wrong, no error'
says_times 3 '^[1-9] reads, [1-9] writes, 1 flushes'

FICKLE=yes watched 3 collective 1000000
says_times 3 ': 0 wrong, no error'
FICKLE=yes watched 1 independent 1000000
says_once ': 0 wrong, no error'

works mpiexec -n 3 prlimit --fsize=1000000 ./io_job data collective 1000000
says_times 3 'input or output failed.*"data": File too large.*ulimit -f'

needs_namespaces
mkdir small
mount -t tmpfs -o size=1m tmpfs small
trap 'umount small' EXIT
works mpiexec -n 3 ./io_job small/data collective 1000000
says_times 3 'no space left.*"small/data": No space left on device'
works mpiexec -n 1 ./io_job small/data independent 1000000
says_once 'no space left.*"small/data"'
works mpiexec -n 2 ./io_job small/data independent 1000000
says_times 2 'no space left.*"small/data"'

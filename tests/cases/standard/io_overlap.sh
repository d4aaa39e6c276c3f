#!/bin/bash
# An independent nonblocking access moves its data while the program computes, and keeps its order with later calls.
# shellcheck source=/dev/null
. "$CASES/_helpers.sh"
mpicc -pthread -rdynamic "$HERE/_io_overlap.c" -o io_overlap
works mpiexec -n 1 ./io_overlap

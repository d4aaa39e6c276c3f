#!/bin/bash
# A root may scatter in place from read-only memory, on one level and on several.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

build "$HERE/_constant_table.c" scatter
works mpiexec -n 4 ./scatter
HWLOC_SYNTHETIC='package:2 [numa] l3:1 core:2 pu:1' works mpiexec --explain --bind-to core -n 4 ./scatter
says '2 groups of 2'

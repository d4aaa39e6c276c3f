#!/bin/bash
# A partition from a dead rank never counts as arrived, and partitioned requests with it fail at each start.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_partitions_and_deaths.c" partitions
for btl in sm tcp; do
    works mpiexec --with-ft ulfm --mca btl self,$btl -n 2 ./partitions
    says '^finished$'
done

#!/bin/bash
# A target that polls serves its origins, an origin that rests leaves no put behind, readers and writers starve
# each other of no lock, and a window with an open epoch is not freed.
# seconds: 90
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

build "$HERE/_rma_progress.c" rma
works mpiexec -n 2 ./rma created target_polls
works mpiexec -n 2 ./rma created origin_rests
for flavour in created allocated; do
    works mpiexec -n 12 ./rma $flavour readers_overlap
    works mpiexec -n 4 ./rma $flavour reader_awaits_reader
    works mpiexec -n 2 ./rma $flavour open_fence
done

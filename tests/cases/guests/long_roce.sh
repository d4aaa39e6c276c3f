#!/bin/bash
# Between two hosts with RoCE cards, the tests of the API and random programs pass on ucx and on ofi, and jobs
# outlive random deaths on ofi, which is then the default.
# seconds: 3000
# shellcheck source=_guests.sh
. "$HERE/_guests.sh"
needs_build_tree
cp "$BUILD"/tests/{mpi_api,mpi_generator} .
build "$CASES/dynamic/_killed_at_random.c" deaths

# shellcheck disable=SC2016  # The guest's shell expands these.
in_guests --rdma --nfs 4.2 --memory 2048 --share "$BUILD" 2 bash -ec '
    for btl in ucx ofi; do
        job=(mpiexec --timeout 900 --host node1:2,node2:2 --map-by node --mca btl self,sm,$btl)
        # The tests of files are slow there, and use nothing of the card.
        "${job[@]}" -n 2 env TEST_TMPDIR=/nfs/ ./mpi_api --gtest_filter="-*File*"
        for seed in 1 2; do
            "${job[@]}" -n 3 ./mpi_generator --seed $seed --steps 300
        done
        "${job[@]}" -n 3 --mca btl_${btl}_one_sided always ./mpi_generator --seed 3 --steps 300
    done
    for seed in 1 2 3 4 5 6; do
        mpiexec --timeout 300 --host node1:2,node2:2 --map-by node --with-ft ulfm --mca btl ^tcp ./deaths $seed
    done'
says_times 6 '^right$'
never_says '^line '

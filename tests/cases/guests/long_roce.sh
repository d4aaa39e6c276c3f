#!/bin/bash
# Between two hosts with RoCE cards, on ucx and on ofi: the tests of the API, random programs, and random deaths.
# seconds: 3000
# shellcheck source=_guests.sh
. "$HERE/_guests.sh"
cp "$BUILD"/tests/{mpi_api,mpi_generator} .
build "$CASES/dynamic/_killed_at_random.c" deaths

# shellcheck disable=SC2016  # The guest's shell expands these.
in_guests --rdma --memory 2048 --share "$BUILD" 2 bash -ec '
    programs=$PWD
    cd /tmp
    for btl in ucx ofi; do
        job=(mpiexec --timeout 900 --host node1:2,node2:2 --map-by node --mca btl self,sm,$btl)
        # The guests share no folder that they may write to.
        "${job[@]}" -n 2 "$programs/mpi_api" --gtest_filter="-*File*"
        for seed in 1 2; do
            "${job[@]}" -n 3 "$programs/mpi_generator" --seed $seed --steps 300
            "${job[@]}" --with-ft ulfm -n 4 "$programs/deaths" $seed
        done
    done'
[[ $(grep -c '^right$' log) -ge 4 ]] || fail "the survivors of some deaths were not right"
never_says '^line '

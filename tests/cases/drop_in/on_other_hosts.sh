#!/bin/bash
# The drop-in libraries are used on every host of a job, and under srun as docs/drop-in.md says.
# seconds: 120
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"
on_cluster --slurm 2

for family in "${families[@]}"; do
    on_tessera 4 mpiexec --host node1:2,node2:2 "./$family"
    on_tessera 4 srun -N2 --ntasks-per-node=2 --mpi=pmi2 \
        --export="ALL,LD_AUDIT=$PREFIX/lib/tessera/compat/redirect.so" "./$family"
done

# Their printed lines survive a crash there too.
mpicc.mpich "$CASES/launcher/_talker.c" -o talker
refused mpiexec --host node1,node2 ./talker crash
says_times 4 '(early|late) line'

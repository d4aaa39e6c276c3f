#!/bin/bash
# A program that srun --bcast has copied to each host's own storage runs there, also with copies of its libraries.
# seconds: 180
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster --slurm 2
use_own_copy tessera # Slurm cannot send a library whose path has a space in it.
build "$CASES/_job.c" job
mpifort "$CASES/installation/_app.f90" -o fortran_job
mpicc.mpich "$CASES/_job.c" -o mpich_job -lm

# broadcast [OPTION...] PROGRAM. Of the test hosts' folders, only /dev/shm is each one's own.
broadcast() { srun -N2 --ntasks-per-node=2 --bcast="/dev/shm/$(mktemp -u XXXXXX)" "$@"; }

right_on 4 broadcast --mpi=pmi2 ./job

for pmi in pmi2 pmix; do
    right_on 4 broadcast --mpi=$pmi --send-libs --export=ALL,LD_DEBUG=files,LD_DEBUG_OUTPUT="$PWD/$pmi" ./job
    works cat $pmi.*
    says 'calling init: /dev/shm/.*/libmpi_abi.so.1'
    says "calling init: $PREFIX/lib/tessera/mca_btl_tcp.so"
done

works broadcast --mpi=pmi2 --send-libs ./fortran_job
says '^4 ranks of Tessera'

TESSERA_MCA_mpi_explain=1 right_on 4 broadcast --mpi=pmi2 --send-libs \
    --export=ALL,LD_AUDIT="$PREFIX/lib/tessera/compat/redirect.so" ./mpich_job
says '^btl:.* tcp'

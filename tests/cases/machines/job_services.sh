#!/bin/bash
# The services of job.h give the same answers under every launcher, on one host and on several.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster --slurm 3
# shellcheck source=_launchers.sh
. "$HERE/_launchers.sh"
build_with_probe "$HERE/_services.c" services
build "$HERE/_life.c" life
build "$HERE/_deserter.c" deserter

right_on 1 ./services
right_on 3 mpiexec -n 3 ./services

# Hosts are numbered by their lowest ranks, whatever the launcher calls them.
for launch in by_pmi1 by_pmi2; do
    right_on 5 $launch -launcher ssh -hosts node3,node1:2 -n 4 ./services : -n 1 ./services
    says '^rank 3: node3 is host 0 of 2, place 1,'
    says '^rank 4: node1 is host 1 of 2, place 2,'
    says '^rank 4: app 1,'
done
for protocol in pmi2 pmix; do
    right_on 6 srun -N3 --ntasks-per-node=2 --distribution=cyclic --mpi=$protocol ./services
    says '^rank 4: node2 is host 1 of 3, place 1,'
    # With PMI-2, Slurm itself lets the other ranks run on.
    refused srun -N2 --ntasks-per-node=1 --mpi=$protocol ./deserter
    refused srun -N1 -n2 --mpi=$protocol ./life killed
    [[ $protocol == pmix ]] || says 'rank 1 on node. has died'
done
MPIR_CVAR_PMI_VERSION=1 right_on 4 srun -N2 --ntasks-per-node=2 --mpi=pmi2 ./services
TESSERA_MCA_pmi_base_separate_hosts=1 right_on 10 by_pmi1 -n 10 ./services
says '^rank 9: node1 is host 9 of 10, place 0,'

# Every rank learns where the others are bound.
cpu=$(taskset -cp $$ | grep -oP ': \K[0-9]+')
right_on 3 by_pmi1 -launcher ssh -hosts node1,node2:2 -n 3 taskset -c "$cpu" ./services
(($(nproc --all) == 1)) || says '^rank 1: node2 is host 1 of 2, place 0, package 0, core 0$'
says '^rank 0: app 0, crowded 0$'
says '^rank 1: app 0, crowded 1$'

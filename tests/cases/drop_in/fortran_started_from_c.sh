#!/bin/bash
# Fortran's sentinels are known even if C started MPI, and both languages share handles and statuses.
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"

for family in "${families[@]}"; do
    "mpicc.$family" -c "$HERE/_sentinels.c" -o main.o
    "mpifort.$family" main.o "$HERE/_sentinels.f90" -o mixed -Wl,-z,now
    works mpiexec -n 3 ./mixed
done

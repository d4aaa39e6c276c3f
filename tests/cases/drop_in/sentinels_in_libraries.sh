#!/bin/bash
# On the drop-in libraries too, Fortran's sentinels keep their meaning in every library opened with RTLD_LOCAL.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

cc "$CASES/fortran/_opens_privately.c" -o host
for family in openmpi mpich; do
    "mpifort.$family" -shared -fPIC "$CASES/fortran/_opened_privately.F90" -DINTERFACE='use mpi' -o module.so
    "mpifort.$family" -shared -fPIC "$CASES/fortran/_opened_privately.F90" -DINTERFACE="include 'mpif.h'" -o header.so
    "mpifort.$family" -shared -fPIC "$CASES/fortran/_opened_privately.F90" -DINTERFACE='use mpi_f08' -o modern.so
    cp header.so second.so
    cp modern.so later.so
    works mpiexec -n 2 ./host ./module.so ./header.so ./second.so ./modern.so
    works mpiexec -n 2 ./host ./modern.so ./header.so ./later.so
done

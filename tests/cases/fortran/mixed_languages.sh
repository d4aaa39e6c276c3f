#!/bin/bash
# Fortran works when C has called MPI_Init, and they share handles, statuses and attributes. A profile has each
# of Fortran's calls once, and none of its conversions. A program in C alone loads nothing of Fortran's.
set -euo pipefail

mpicc -Wall -Wextra -Werror -c "$HERE/_mixed.c" -o c_half.o
mpifort "$HERE/_mixed.f90" c_half.o -o mixed
mpiexec -n 1 --profile ./mixed >profile 2>&1 || { cat profile; exit 1; }
cat profile
grep -Eq 'MPI_Sendrecv_replace +1 ' profile
if grep fromint profile; then exit 1; fi

ldd "$PREFIX/lib/libmpi_abi.so.1" >libraries
if grep fortran libraries; then exit 1; fi

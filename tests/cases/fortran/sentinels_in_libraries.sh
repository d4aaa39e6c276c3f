#!/bin/bash
# MPI_IN_PLACE and its kin keep their meaning in every library that is opened with RTLD_LOCAL, however it was linked.
# seconds: 60
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

library() { mpifort -shared -fPIC "$HERE/_opened_privately.F90" -DINTERFACE="$2" -o "$1.so" "${@:3}"; }

echo '{ global: begin; use_sentinels; finish; local: *; };' >exports
library modern 'use mpi_f08'
library module 'use mpi' -Wl,--version-script=exports
library symbolic "include 'mpif.h'" -Wl,-Bsymbolic
# Other linkers than GNU ld give a library blocks of its own.
library first_own "include 'mpif.h'" -fuse-ld=gold
cp first_own.so second_own.so

mpicc "$HERE/_opens_privately.c" -o host
works mpiexec -n 2 ./host ./modern.so ./module.so ./symbolic.so ./first_own.so
works mpiexec -n 2 ./host ./first_own.so ./second_own.so ./modern.so ./module.so ./symbolic.so

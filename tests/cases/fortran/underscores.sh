#!/bin/bash
# Programs compiled with a second underscore, or with none, link, and their sentinels keep their meaning.
# seconds: 60
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

for flag in -fsecond-underscore -fno-underscoring; do
    for interface in "include 'mpif.h'" 'use mpi' 'use mpi_f08'; do
        [[ $interface == *f08 ]] && modern=-DMODERN || modern=-UMODERN
        works mpifort "$flag" "$modern" -DINTERFACE="$interface" "$HERE/_every_sentinel.F90" -o sentinels
        right_on 2 mpiexec -n 2 ./sentinels
    done
done

# Here MPI_CONVERSION_FN_NULL has an address of the program's own.
works mpifort -fsecond-underscore -fno-pie -no-pie "$HERE/data_representation.f90" -o representation
works mpiexec -n 1 ./representation

library() { mpifort -shared -fPIC -fuse-ld=gold "$HERE/_opened_privately.F90" -DINTERFACE='use mpi' -o "$@"; }
library two.so -fsecond-underscore
library none.so -fno-underscoring
cp two.so again.so
mpicc "$HERE/_opens_privately.c" -o host
works mpiexec -n 2 ./host ./two.so ./none.so ./again.so

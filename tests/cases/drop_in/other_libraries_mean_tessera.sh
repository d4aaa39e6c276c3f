#!/bin/bash
# Other MPIs' libraries and headers on a command line mean Tessera, to the wrappers and behind -L PREFIX/lib.
# seconds: 60
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"

builds_for_tessera() {
    works "$@" -o made
    on_tessera 2 mpiexec -n 2 ./made
    works tessera_info --binary ./made
    says '^Built for: +Tessera \(the standard ABI\)$'
}

mpicc -c "$HERE/_which.c" -o which.o
printf 'use mpi\ncall MPI_Init(i)\ncall MPI_Comm_size(MPI_COMM_WORLD, n, i)\nprint "(a, i0)", "Tessera on ", n
call MPI_Finalize(i)\nend\n' >which.f90
echo -lmpi -lmpich >more_flags

builds_for_tessera mpicc -Wl,--no-as-needed which.o -lmpi "$(library_of openmpi)" -l:libmpich.so.12 @more_flags
builds_for_tessera cc which.o -L"$PREFIX/lib" -Wl,-rpath,"$PREFIX/lib" -lmpich -lmpi
builds_for_tessera gfortran -I"$PREFIX/include" which.f90 -L"$PREFIX/lib" -Wl,-rpath,"$PREFIX/lib" -lmpi_mpifh -lmpi
for family in "${families[@]}"; do
    read -ra flags < <("mpicxx.$family" -show)
    builds_for_tessera mpicc "$HERE/_which.c" "${flags[@]:1}"
    read -ra flags < <("mpifort.$family" -show)
    builds_for_tessera mpifort which.f90 "${flags[@]:1}"
done

# The links do not look like another MPI to a program that opens one.
works mpiexec -n 1 -x LD_LIBRARY_PATH="$PREFIX/lib" python3 -c 'import ctypes; ctypes.CDLL("libmpi.so").MPI_Comm_toint'

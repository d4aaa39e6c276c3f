#!/bin/bash
# A program that has an MPI of its own within reach runs as one job on Tessera, or is refused with the reason.
# seconds: 90
# shellcheck source=_helpers.sh disable=SC2016
. "$HERE/_helpers.sh"

# Like any MPI that finds no launcher of its own. With LINGER it runs until it is ended.
cat >other.c <<'END'
#include <stdlib.h>
#include <unistd.h>
int MPI_Init(void) { return getenv("LINGER") ? sleep(15) : 0; }
int MPI_Get_library_version(char* text) { return *text = 0; }
int MPI_Comm_rank(void* comm, int* rank) { return *rank = 0; }
int MPI_Allreduce(int* one, int* sum) { *sum = *one; return 0; }
int MPI_Finalize(void) { return 0; }
END
mkdir other
cc -shared -fPIC -Wl,-soname,libmpi_abi.so.1 other.c -o other/libmpi_abi.so.1
mpicc -c "$HERE/_which.c" -o which.o
mpicc which.o -o native
cc which.o other/libmpi_abi.so.1 -Wl,--disable-new-dtags,-rpath,'$ORIGIN/other' -o pinned
cc which.o other.c -static -o static

on_tessera 2 env LD_LIBRARY_PATH="$PWD/other" mpiexec -n 2 ./native
on_tessera 2 mpiexec -n 2 sh -c 'LD_LIBRARY_PATH=$PWD/other ./native'
on_tessera 2 mpiexec -n 2 ./pinned
mpicc "$HERE/_which.c" -shared -fPIC -o module.so
on_tessera 2 mpiexec -n 2 -x LD_LIBRARY_PATH="$PWD/other" python3 -c 'import ctypes; ctypes.CDLL("./module.so").main()'

mpicc.openmpi "$HERE/_which.c" -fsanitize=address -o checked \
    -Wl,--disable-new-dtags,-rpath,"$(dirname "$(library_of openmpi)")"
on_tessera 2 mpiexec -n 2 ./checked

keeps_its_own() {
    refused "$@"
    says 'on an MPI of its own'
}
keeps_its_own mpiexec -n 2 ./static
keeps_its_own mpiexec -n 2 -x LINGER=1 sh -c './static; true'
keeps_its_own env LD_LIBRARY_PATH="$PWD/other" mpiexec --no-drop-in -n 2 ./native
keeps_its_own mpiexec -n 2 sh -c 'env -i LINGER=1 ./pinned; true'
keeps_its_own mpiexec -n 2 -x LINGER=1 valgrind --quiet ./pinned
for family in "${families[@]}"; do
    keeps_its_own mpiexec --no-drop-in -n 2 "./$family"
    keeps_its_own mpiexec -n 2 env -i HOME=/ "./$family"
done

mpicc.mpich -static-mpi -s "$HERE/_which.c" -o stripped
keeps_its_own mpiexec -n 2 ./stripped
refused tessera_info --binary ./stripped
says 'keeps its own MPI'

# Jobs of one rank that are meant, and other launchers' jobs, are left alone.
works mpiexec -n 2 mpiexec -n 1 ./static
works mpiexec --no-drop-in -n 2 mpiexec.mpich -n 2 ./mpich
says '^another MPI on 2$'

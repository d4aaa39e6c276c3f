#!/bin/bash
# MVAPICH 4 has MPICH's binary interface in libraries that end with ".so.0". Its programs run too.
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"

# Debian has no MVAPICH. These libraries have its names and MPICH's symbols, and would crash if they were used.
mkdir mvapich
for name in mpi mpifort mpicxx; do
    printf 'void %s(void) { __builtin_trap(); }\n' MPI_Init MPI_Get_library_version MPI_Comm_rank MPI_Allreduce MPI_Finalize |
        cc -shared -fPIC -x c - -Wl,-soname,lib$name.so.0 -o mvapich/lib$name.so.0
done
mpicc.mpich -c "$HERE/_which.c" -o which.o
cc which.o -Wl,--no-as-needed mvapich/*.so.0 -Wl,--disable-new-dtags,-rpath,"$PWD/mvapich" -o program

on_tessera 3 mpiexec -n 3 ./program
on_tessera 3 mpiexec -n 1 ./program : -n 1 ./mpich : -n 1 ./openmpi
works tessera_info --binary ./program
says '^Built for: +MPICH, MVAPICH'

# A part that was built for MPICH is of the same family.
mpicc.mpich "$HERE/_which.c" -shared -fPIC -Dmain=other_main -o "$PWD/part.so"
cc which.o -Wl,--no-as-needed "$PWD/part.so" mvapich/libmpi.so.0 -o with_part
on_tessera 2 mpiexec -n 2 ./with_part

refused mpiexec --no-drop-in -n 2 ./program
says 'libmpi\.so\.0'

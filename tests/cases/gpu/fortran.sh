#!/bin/bash
# Fortran's arrays and their sections may be in device memory.
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"
cc -c "$HERE/_cuda.c"
mpifort "$HERE/_sections.f90" _cuda.o -o sections
for ranks in 1 3; do works with_driver mpiexec -n $ranks ./sections; done

# MPICH's mpi_f08 passes sections to the drop-in library.
needs_programs mpifort.mpich
mpifort.mpich "$HERE/_sections.f90" _cuda.o -o sections_for_mpich
works with_driver mpiexec -n 2 ./sections_for_mpich

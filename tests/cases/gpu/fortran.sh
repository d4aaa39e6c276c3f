#!/bin/bash
# Fortran's arrays and their sections may be in device memory.
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"
cc -c "$HERE/_cuda.c"
mpifort "$HERE/_sections.f90" _cuda.o -o sections
for ranks in 1 3; do works with_driver mpiexec -n $ranks ./sections; done

#!/bin/bash
# ScaLAPACK's LU tester (BLACS: derived types, user reductions, many communicators).
# Needs: Debian scalapack-mpi-test, which has both builds: FLAVOUR=mpich (default) or openmpi.
# seconds: 120
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"
xdlu=$(dpkg -L scalapack-mpi-test | grep "/${FLAVOUR:-mpich}-tests/xdlu\$")
# Read by position: 2 sizes, 1 block size, 1 set of right-hand sides, 2 grids, threshold, no refinement.
printf '%s\n' "'LU'" "'MPI'" "'LU.out'" 6 2 '31 60' '31 60' 1 8 1 3 1 3 2 '1 2' "$n $((n / 2))" 1.0 F >LU.dat
mpiexec -n "$n" "$xdlu" >out.txt
grep -Eq '^ +0 tests completed and failed' out.txt
grep -Eq '^ +0 tests skipped' out.txt
grep -Eq '^ +4 tests completed and passed residual checks' out.txt
echo "scalapack: ok 4 residual checks"

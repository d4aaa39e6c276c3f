#!/bin/bash
# Each interface has the MPIX_ names, both where MPICH keeps them and where Open MPI does.
# seconds: 60
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

# survives INTERFACE EXTENSIONS [OPTION...]
survives() {
    works mpifort -O1 -DINTERFACE="$1" -DEXTENSIONS="$2" "${@:3}" "$HERE/_survivors.F90" -o survivors
    attempt mpiexec --with-ft ulfm -n 3 ./survivors
    [[ $(grep -c '^right on 2$' log) == 2 ]] || fail "with $1, two ranks should have come through"
}

survives "include 'mpif.h'" "include 'mpif-ext.h'" -fallow-argument-mismatch
survives 'use mpi' 'use mpi_ext'
survives 'use mpi_f08' 'use mpi_f08_ext' -DMODERN
survives 'use mpi_f08' '' -DMODERN

for module in mpi_ext mpi_f08_ext; do
    printf 'use %s, only: MPIX_Comm_revoke, MPIX_ERR_REVOKED\nend\n' $module >only.f90
    works mpifort -fsyntax-only only.f90
done

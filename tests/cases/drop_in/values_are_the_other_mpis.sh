#!/bin/bash
# The tables of the other MPIs' values agree with Debian's headers, in C and in Fortran, and the drop-in
# libraries have every standard function that Debian's have.
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"

# Debian's versions predate a few of the constants; the rest must all be there to be compared.
least_compared=270
# Variables in MPICH, what Open MPI's mpi.h refuses to name, and a type that Debian's MPICH is built without.
not_constants='^(mpich:MPI_(UNWEIGHTED|WEIGHTS_EMPTY|INTEGER16)|openmpi:MPI_[LU]B)$'

check_c() {
    local name value extra
    printf '#include <mpi.h>\n' >values.c
    "mpicc.$1" -E -dD values.c | grep -ow 'MPIX\?_[A-Z0-9_]*' | sort -u >known
    printf '#include "%s"\nint main(void) {\n' "$CASES/expect.h" >values.c
    while read -r name value extra; do
        grep -qxF -- "$name" known || continue
        [[ $1:$name =~ $not_constants ]] && continue
        [[ $extra == ompi_* ]] && value="&$extra"
        echo "EXPECT_EQ($name, (__typeof__($name))$value);"
    done <"$2" >>values.c
    echo '}' >>values.c
    (($(grep -c EXPECT_EQ values.c) >= least_compared)) || fail "too few of $1's constants were found in C"
    "mpicc.$1" -w values.c -o values
    works ./values
}

check_fortran() {
    local name value extra
    printf "include 'mpif.h'\nend\n" >values.f90
    "mpifort.$1" -fsyntax-only -fdump-fortran-original values.f90 |
        awk '/symtree/ { name = toupper($2) } /attributes: \(PARAMETER/ { print name }' | tr -d "'|" >known
    echo "include 'mpif.h'" >values.f90
    while read -r name value extra; do
        grep -qxF -- "${name:-none}" known || continue
        [[ $name == MPI_MAX_* || $1:$name == mpich:MPI_INTEGER16 ]] && continue
        [[ $extra == 0x* ]] && value=$extra
        echo "if ($name /= $((value << 32 >> 32))_8) error stop '$name'"
    done <"$2" >>values.f90
    echo end >>values.f90
    (($(grep -c 'error stop' values.f90) >= least_compared - 100)) || fail "too few of $1's are in Fortran"
    "mpifort.$1" values.f90 -o values
    works ./values
}

# Without those of mpi_f08, which modern_fortran.sh compares, and the profiling names that MPICH gives to predefined callbacks.
functions_of() {
    nm -D --defined-only "$@" | awk '{ print $3 }' | grep -E '^(P?MPI_[A-Z]_?[a-z]|p?mpi_.*[a-z]_$)' |
        grep -vE '_f(08|08ts)?(_large)?_?$|^pmpi_.*_fn(_null)?_$' | sort -u
}

for family in "${families[@]}"; do
    table=$SOURCE/bindings/compat/$family/values.abi
    check_c "$family" "$table"
    check_fortran "$family" "$table"

    folder=$(dirname "$(library_of "$family")")
    [[ $family == mpich ]] && names=(libmpich.so.12 libmpichfort.so.12) || names=(libmpi.so.40 libmpi_mpifh.so.40)
    (cd "$folder" && functions_of "${names[@]}") >theirs
    (cd "$PREFIX/lib/tessera/compat/$family" && functions_of "${names[@]}") >ours
    all_are_in theirs ours
done

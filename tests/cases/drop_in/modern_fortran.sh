#!/bin/bash
# Programs that use the other MPIs' mpi_f08 run, and the drop-in libraries have those modules' symbols and values.
# seconds: 60
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"

# MPICH's own conversions of handles and statuses to C.
left_out='_MOD_mpi_[a-z]+_(c2f|f2c)$|_assign_'
symbols_of() {
    nm -D --defined-only --format=just-symbols "$1" | grep -E '_f08(ts)?(_large)?_$|^__mpi_f08_|^ompi_f08_|_F08_' |
        grep -vE "$left_out" | sort -u
}

# values_in LIBRARY SYMBOL...: the first integer of each, which for the table of a type is its hash.
values_in() {
    python3 -c 'import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
for name in sys.argv[2:]:
    print(name, ctypes.c_int.in_dll(library, name).value)' "$@"
}

for family in "${families[@]}"; do
    works "mpifort.$family" "$HERE/_modern.f90" -o modern
    right_on 3 mpiexec -n 3 ./modern
    works tessera_info --binary ./modern
    works "mpifort.$family" -DMODERN -DINTERFACE='use mpi_f08' "$CASES/fortran/_every_sentinel.F90" -o sentinels
    right_on 2 mpiexec -n 2 ./sentinels

    theirs=$(ldd ./modern | awk '/libmpichfort|libmpi_usempif08/ { print $3 }')
    ours=$PREFIX/lib/tessera/compat/$family/${theirs##*/}
    symbols_of "$theirs" >wanted
    symbols_of "$ours" | comm -23 wanted - >log
    never_says .

    # Debian's MPICH is built without integers of 16 bytes.
    mapfile -t constants < <(nm -D --defined-only "$theirs" | awk '$2 ~ /[RBD]/ { print $3 }' |
        grep -E '^(__mpi_f08_(types|compile_constants)_MOD_|ompi_f08_)' | grep -v 'constants_MOD_mpi_integer16')
    ((${#constants[@]} > 100)) || fail "too few of $family's constants were found"
    values_in "$theirs" "${constants[@]}" >wanted
    values_in "$ours" "${constants[@]}" >found
    works diff wanted found
done

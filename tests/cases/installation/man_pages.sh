#!/bin/bash
# Every function has a man page, and what the pages say of names, declarations and bad arguments is true.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
needs_programs man groff lexgrog
man=$PREFIX/share/man
mapfile -t pages < <(find "$man/man3" "$man/man7" -type f)
find "$man/man3" -xtype f -printf '%f\n' | sed 's/\.3$//' >"$COMMON/names"

# The pages without the escapes of roff, and without their titles, which are in capitals.
text_of_pages() { sed -E '/^\.TH/d; s/\\f[BR]|\\&//g; s/\\-/-/g' "${pages[@]}"; }

exported_by() { nm --dynamic --defined-only "$PREFIX/lib/$1" | awk '$2 ~ /^[TWi]$/ { print $3 }'; }

test_every_function_of_the_library_and_its_headers_has_a_page() {
    # Those of MPIX_Tessera_ serve only Tessera's other libraries.
    exported_by libmpi_abi.so | grep -E '^P?MPIX?_' | grep -v MPIX_Tessera_ >exported
    all_are_in exported "$COMMON/names"
    echo '#include <mpi-ext.h>' | mpicc -E -P -x c - | grep -v '^typedef' | grep -oP '\bP?MPIX?_\w+(?=\()' >declared
    all_are_in declared "$COMMON/names"
}

test_every_fortran_procedure_has_a_page() {
    [[ -e $PREFIX/lib/libmpi_fortran.so ]] || skip "this test needs a build with gfortran"
    # Left out are the predefined callbacks, and the specific procedures behind a generic name.
    exported_by libmpi_fortran.so | grep -oP '^mpix?_\w*[^_](?=_$)' |
        grep -Ev '_fn($|_)|_(f08|f08ts|cptr|logical|integer)$' >procedures
    all_are_in procedures "$COMMON/names" --ignore-case
}

test_man_finds_each_form_of_a_function_by_path_alone() {
    for name in MPI_Send MPI_Isend MPI_Send_init_c PMPI_Send; do
        works env -u MANPATH MANWIDTH=200 man "$name"
        says "int ${name#P}\(const void\* buf"
        says 'subroutine MPI_Send\(buf, count, datatype, dest, tag, comm, ierror\)'
        says '^Tessera [0-9]'
    done
    works env -u MANPATH man 7 tessera
    says MPI_Win_fence
}

test_the_pages_are_formatted_without_a_warning_and_each_has_a_line_for_whatis() {
    works groff -k -man -Tutf8 -ww -z "${pages[@]}"
    never_says .
    works lexgrog "${pages[@]}"
    text_of_pages >log
    never_says '`|\|---|<br>|\$[0-9]'
}

test_the_declarations_in_c_agree_with_the_headers() {
    sed -n '/^SYNOPSIS$/,/^\.EE/s/^\\&//p' "${pages[@]}" | sed 's/\\-/-/g' >declarations.c
    grep -q 'MPI_Comm_f2c(' declarations.c
    works mpicc -std=c11 -Werror -fsyntax-only declarations.c
}

test_the_functions_constants_parameters_and_pages_that_they_name_exist() {
    text_of_pages >text
    # A name that ends in an underscore stands for all that begin so.
    grep -oP '\bP?MPIX?_\w*[^_\W]\b' text | sort -u >named
    { grep -rhoIP '\bP?MPIX?_\w+' "$PREFIX/include" && cat "$COMMON/names" && echo $'MPI_T\nMPI_VAL'; } >known
    all_are_in named known

    grep -oP '\b(mpi|btl|coll)_\w+(?==)|\b(btl|coll)_\w+_limit\b' text >parameters
    tessera_info --all --parsable | cut -d: -f5 >known
    all_are_in parameters known

    grep -oP '\w+\([137]\)' text | sed -E 's/(.*)\((.)\)/man\/man\2\/\1.\2/' >files
    grep -oP '[\w-]+\.md\b' text | sed 's|^|doc/tessera/|' >>files
    (cd "$PREFIX/share" && find man doc -xtype f) >known
    all_are_in files known
}

test_breaking_a_rule_for_an_argument_gives_the_class_that_the_page_names() {
    python3 -B "$HERE/_break_rules.py" "$man/man3" >calls.c
    calls=$(grep -c EXPECT calls.c)
    ((calls > 2000)) || fail "the pages have only $calls rules that can be tried"
    works mpicc -I"$HERE" -Wno-deprecated-declarations calls.c "$HERE/_break_rules.c" -o break_rules
    works mpiexec -n 2 ./break_rules
    says "^$calls calls, 0 wrong$"
}

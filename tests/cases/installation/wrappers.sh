#!/bin/bash
# The compiler wrappers of an installation.
# seconds: 280
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

setup() {
    cat >version.c <<'END'
#include <mpi.h>
#include <stdio.h>
int main(void) {
  int version, subversion;
  MPI_Get_version(&version, &subversion);
  printf("%d.%d\n", version, subversion);
}
END
}

test_a_program_built_in_an_installation_with_a_space_and_a_comma_in_its_path_runs_with_no_variable_set() {
    use_own_copy 'a, b'
    mpicc -c version.c
    mpicc version.o -o version
    [[ $(env -i ./version) == 5.0 ]]
    works ldd version
    says 'a, b/lib/libmpi_abi.so.1'
}

test_the_cxx_wrappers_compile_cxx() {
    printf '#include <mpi.h>\n#include <string>\nint main() { return std::stoi("5") - MPI_VERSION; }\n' >main.cpp
    for wrapper in mpicxx mpic++ mpiCC; do
        "$wrapper" main.cpp -o "$wrapper.out"
        "./$wrapper.out"
    done
}

test_what_show_prints_is_a_command_that_works() {
    eval "$(mpicc -show version.c -o 'my program')"
    [[ $(./my\ program) == 5.0 ]]
}

test_tessera_cc_and_tessera_cxx_name_the_compiler() {
    works env TESSERA_CC='echo C' TESSERA_CXX='echo C++' mpicc -c x.c
    says '^C -I.* -c x.c$'
    works env TESSERA_CC='echo C' TESSERA_CXX='echo C++' mpicxx -c x.c
    says '^C\+\+ -I'
}

test_the_fortran_wrappers_add_the_fortran_library_and_take_tessera_fc() {
    for wrapper in mpifort mpif90 mpif77; do
        [[ $("$wrapper" --showme:libs) == 'mpi_fortran mpi_abi' ]]
        works env TESSERA_FC='echo Fortran' "$wrapper" x.f90
        says '^Fortran -I.* x.f90 -lmpi_fortran -lmpi_abi$'
    done
}

test_mpifort_says_when_tessera_was_built_without_fortran() {
    use_own_copy bare
    rm "$PREFIX"/lib/libmpi_fortran*
    ends_with 1 mpifort x.f90
    says 'no Fortran bindings.*Install gfortran'
}

test_a_compiler_that_is_missing_or_is_the_wrapper_itself_is_an_error_that_names_the_variable() {
    for compiler in nosuch mpicc; do
        ends_with 1 env TESSERA_CC=$compiler mpicc version.c
        says TESSERA_CC
    done
}

test_the_heat_example_matches_its_serial_result_however_its_rows_divide() {
    mpicc -O2 "$SOURCE/examples/heat/heat.c" -o heat -lm
    for ranks in 1 3 4; do
        works mpiexec -n "$ranks" ./heat 22
        says 'matches the serial'
    done
}

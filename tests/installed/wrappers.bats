#!/usr/bin/env bats
load helpers

setup() {
    start_afresh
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

@test "a program built in an installation with a space and a comma in its path runs with no variable set" {
    use_own_copy 'a, b'
    mpicc -c version.c
    mpicc version.o -o version
    [[ $(env -i ./version) == 5.0 ]]
    run -0 ldd version
    says 'a, b/lib/libmpi_abi.so.1'
}

@test "the C++ wrappers compile C++" {
    printf '#include <mpi.h>\n#include <string>\nint main() { return std::stoi("5") - MPI_VERSION; }\n' >main.cpp
    for wrapper in mpicxx mpic++ mpiCC; do
        "$wrapper" main.cpp -o "$wrapper.out"
        "./$wrapper.out"
    done
}

@test "what -show prints is a command that works" {
    eval "$(mpicc -show version.c -o 'my program')"
    [[ $(./my\ program) == 5.0 ]]
}

@test "TESSERA_CC and TESSERA_CXX name the compiler" {
    run -0 env TESSERA_CC='echo C' TESSERA_CXX='echo C++' mpicc -c x.c
    says '^C -I.* -c x.c$'
    run -0 env TESSERA_CC='echo C' TESSERA_CXX='echo C++' mpicxx -c x.c
    says '^C\+\+ -I'
}

@test "the Fortran wrappers add the Fortran library, and take TESSERA_FC" {
    for wrapper in mpifort mpif90 mpif77; do
        [[ $("$wrapper" --showme:libs) == 'mpi_fortran mpi_abi' ]]
        run -0 env TESSERA_FC='echo Fortran' "$wrapper" x.f90
        says '^Fortran -I.* x.f90 -lmpi_fortran -lmpi_abi$'
    done
}

@test "mpifort says when Tessera was built without Fortran" {
    use_own_copy bare
    rm "$PREFIX"/lib/libmpi_fortran*
    run -1 mpifort x.f90
    says 'no Fortran bindings.*Install gfortran'
}

@test "a compiler that is missing, or is the wrapper itself, is an error that names the variable" {
    for compiler in nosuch mpicc; do
        run -1 env TESSERA_CC=$compiler mpicc version.c
        says TESSERA_CC
    done
}

@test "the heat example matches its serial result, however its rows divide" {
    mpicc -O2 "$BATS_TEST_DIRNAME/../../examples/heat/heat.c" -o heat -lm
    for ranks in 1 3 4; do
        run -0 mpiexec -n "$ranks" ./heat 22
        says 'matches the serial'
    done
}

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

@test "both C++ wrappers compile C++" {
    printf '#include <mpi.h>\n#include <string>\nint main() { return std::stoi("5") - MPI_VERSION; }\n' >main.cpp
    for wrapper in mpicxx mpic++; do
        "$wrapper" main.cpp -o "$wrapper.out"
        "./$wrapper.out"
    done
}

@test "what -show prints is a command that works" {
    eval "$(mpicc -show version.c -o 'my program')"
    [[ $(./my\ program) == 5.0 ]]
}

@test "CMake finds the library as MPI and as Tessera" {
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(User C)
find_package(MPI 5 REQUIRED)
find_package(Tessera REQUIRED)
add_executable(by_mpi version.c)
target_link_libraries(by_mpi MPI::MPI_C)
add_executable(by_tessera version.c)
target_link_libraries(by_tessera Tessera::MPI)
END
    cmake -S . -B build -G Ninja
    cmake --build build
    [[ $(build/by_mpi) == 5.0 && $(build/by_tessera) == 5.0 ]]
}

@test "TESSERA_CC and TESSERA_CXX name the compiler" {
    run -0 env TESSERA_CC='echo C' TESSERA_CXX='echo C++' mpicc -c x.c
    says '^C -I.* -c x.c$'
    run -0 env TESSERA_CC='echo C' TESSERA_CXX='echo C++' mpicxx -c x.c
    says '^C\+\+ -I'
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

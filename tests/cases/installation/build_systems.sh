#!/bin/bash
# Each build system chooses Tessera although Debian's MPIs are installed.
# seconds: 280
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
pkg-config --exists ompi-c mpich || skip "this case needs other MPIs: install libopenmpi-dev and libmpich-dev"

setup() {
    cp "$HERE/_app.c" app.c
    cp "$HERE/_app.c" app.cpp
    cp "$HERE/_app.f90" app.f90
}

# run_on_tessera PROGRAM...: it links to no other MPI, and needs no variable.
run_on_tessera() {
    for program; do
        works ldd "$program"
        never_says 'libmpich|libmpi\.so|libmpi_mpifh'
        works env -i "$PREFIX/bin/mpiexec" -n 2 "$program"
        says '^2 ranks of Tessera'
    done
}

test_cmake_finds_tessera_by_path_as_mpi_for_three_languages_and_by_its_own_name() {
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(User C CXX Fortran)
find_package(MPI 5 REQUIRED COMPONENTS C CXX Fortran)
find_package(Tessera REQUIRED)
message(STATUS "${MPIEXEC_EXECUTABLE}: ${MPI_Fortran_HAVE_F77_HEADER} ${MPI_Fortran_HAVE_F90_MODULE} ${MPI_Fortran_HAVE_F08_MODULE}")
function(add_app name source library)
  add_executable(${name} ${source})
  target_link_libraries(${name} ${library})
endfunction()
add_app(c app.c MPI::MPI_C)
add_app(cxx app.cpp MPI::MPI_CXX)
add_app(fortran app.f90 MPI::MPI_Fortran)
add_app(own_c app.c Tessera::MPI)
add_app(own_fortran app.f90 Tessera::MPI_Fortran)
END
    works cmake -S . -B build -G Ninja
    says "${PREFIX##*/}/bin/mpiexec: TRUE TRUE TRUE"
    cmake --build build
    run_on_tessera build/{c,cxx,fortran,own_c,own_fortran}
}

test_cmake_finds_tessera_by_mpi_home_alone() {
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(User C)
find_package(MPI REQUIRED)
add_executable(c app.c)
target_link_libraries(c MPI::MPI_C)
END
    PATH=${PATH#*:} cmake -S . -B build -G Ninja -DMPI_HOME="$PREFIX"
    cmake --build build
    run_on_tessera build/c
}

test_meson_finds_tessera_by_pkg_config_and_by_the_wrappers() {
    cat >meson.build <<'END'
project('user', 'c', 'cpp', 'fortran')
foreach language, source : {'c': 'app.c', 'cpp': 'app.cpp', 'fortran': 'app.f90'}
  executable(language, source, dependencies: dependency('mpi', language: language))
endforeach
END
    PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig PATH=${PATH#*:} meson setup by_pkg_config
    # As on a machine without Open MPI's files for pkg-config.
    PKG_CONFIG_LIBDIR=$PWD meson setup by_wrappers
    for folder in by_pkg_config by_wrappers; do
        ninja -C "$folder"
        run_on_tessera "$folder"/{c,cpp,fortran}
    done
}

test_pkg_config_gives_flags_that_build_a_program() {
    export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
    # eval, as in a makefile, since the flags are quoted for a shell.
    eval "cc app.c -o c $(pkg-config --cflags --libs tessera)"
    eval "c++ app.cpp -o cxx $(pkg-config --cflags --libs mpi-cxx)"
    eval "gfortran app.f90 -o fortran $(pkg-config --cflags --libs tessera-fortran)"
    run_on_tessera ./c ./cxx ./fortran
}

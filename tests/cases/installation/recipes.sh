#!/bin/bash
# The recipes agree with the project, and CMake refuses what is too old. "./dev conda" and "./dev rpm" build packages.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
conda=$SOURCE/packaging/conda/recipe.yaml
rpm=$SOURCE/packaging/rpm/tessera.spec
spack=$SOURCE/packaging/spack/spack_repo/tessera/packages/tessera/package.py
configure=(cmake -S "$SOURCE" -B build -G Ninja)

test_the_recipes_have_the_projects_version() {
    version=$(mpiexec --version | grep -oP '^mpiexec \(Tessera\) \K.*')
    grep -qx "  version: $version" "$conda"
    grep -qx "Version: *$version" "$rpm"
}

test_spacks_variants_leave_out_their_parts_though_the_system_has_the_libraries() {
    works python3 -B "$HERE/_spack_options.py" "$spack" '~ucx' '~pmix' '~fortran'
    mapfile -t options <log
    works "${configure[@]}" "${options[@]}"
    works ninja -C build -t commands all
    says mca_btl_ofi
    never_says 'mca_btl_ucx|mca_pmi_pmix|mpi_fortran'
}

test_leaving_out_an_unknown_component_is_refused() {
    ends_with 1 "${configure[@]}" -DTESSERA_LEAVE_OUT=btl/uxc -DCMAKE_Fortran_COMPILER=NOTFOUND
    says 'TESSERA_LEAVE_OUT names btl/uxc'
}

test_an_old_boost_is_refused() {
    mkdir -p old/include/boost
    echo '#define BOOST_VERSION 106600' >old/include/boost/version.hpp
    ends_with 1 "${configure[@]}" -DBoost_INCLUDE_DIR="$PWD/old/include"
    says 'needs Boost 1.74 or later'
}

test_an_old_compiler_is_refused() {
    CXXFLAGS='-U__GNUC__ -D__GNUC__=11' ends_with 1 "${configure[@]}"
    says 'needs GCC 12 or Clang 16'
}

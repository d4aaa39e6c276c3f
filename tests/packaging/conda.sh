#!/bin/bash
# The conda package, which .ci/conda has installed at $PREFIX, runs jobs with the libraries of its environment.
# seconds: 180
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"
job=$COMMON/job

test_programs_in_c_cxx_and_fortran_run_without_any_variable() {
    mpicxx -x c++ "$CASES/installation/_app.c" -o cxx_job
    mpifort "$CASES/installation/_app.f90" -o fortran_job
    right_on 4 env -i "$PREFIX/bin/mpiexec" -n 4 "$job"
    for program in cxx_job fortran_job; do
        works env -i "$PREFIX/bin/mpiexec" -n 2 ./$program
        says '^2 ranks of Tessera'
    done
}

test_hwloc_and_openssl_are_loaded_from_the_environment() {
    works env LD_DEBUG=files mpiexec --bind-to core --encrypt --mca btl self,tcp -n 2 "$job"
    says "calling init: $PREFIX/.*libhwloc"
    says "calling init: $PREFIX/.*libssl"
    never_says 'calling init: (/usr)?/lib.*/lib(hwloc|ssl|crypto|stdc)'
}

test_a_crash_is_reported_with_its_line() {
    printf '#include <mpi.h>\nint main(void) {\n  MPI_Init(0, 0);\n  *(volatile int*)0 = 0;\n}\n' >crash.c
    mpicc -g crash.c -o crash
    ends_with 139 mpiexec -n 1 ./crash
    says 'killed by SIGSEGV'
    says 'crash.c:4'
}

test_the_manifests_still_describe_the_relocated_plugins() {
    loads_only_the_needed_plugins
}

test_the_example_plugin_builds_against_the_old_c_library() {
    install_project "$SOURCE/examples/plugin" site
    TESSERA_MCA_mca_base_component_path=$PWD/site/lib/tessera right_on 4 mpiexec --explain -n 4 "$job"
    says 'coll:.* example'
}

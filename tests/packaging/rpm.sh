#!/bin/bash
# The RPM named in $PACKAGE, which .ci/rpm has installed at $PREFIX, runs jobs and gets in no other package's way.
# seconds: 120
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"

query() { rpm --query --package "$PACKAGE" "$@"; }

test_programs_in_c_and_fortran_and_those_built_for_mpich_run() {
    right_on 4 mpiexec -n 4 "$COMMON/job"
    mpifort "$CASES/installation/_app.f90" -o fortran_job
    works mpiexec -n 2 ./fortran_job
    says '^2 ranks of Tessera'
    mpicc.mpich "$CASES/installation/_app.c" -o mpich_job
    works mpiexec -n 2 ./mpich_job
    says '^2 ranks of .*Tessera'
}

test_the_manifests_still_describe_the_stripped_plugins() {
    loads_only_the_needed_plugins
}

test_it_keeps_to_its_own_folder_and_keeps_the_sites_settings() {
    works query --list
    every_line_matches '^/opt/tessera(/|$)'
    works query --configfiles
    says '^/opt/tessera/etc/tessera-mca-params.conf$'
}

test_it_offers_no_library_to_other_packages_and_asks_for_no_mpi() {
    works query --provides
    every_line_matches '^(config\()?tessera'
    works query --requires
    says '^hwloc-libs'
    says '^libstdc\+\+'
    never_says libmpi
}

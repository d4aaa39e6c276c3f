#!/usr/bin/env bats
load helpers

search() { export TESSERA_MCA_mca_base_component_path=$1; }

setup_file() {
    install_project "$BATS_TEST_DIRNAME/../../examples/plugin"
    install_project "$BATS_TEST_DIRNAME/hierarchy_plugins"
    install_project "$BATS_TEST_DIRNAME/launcher_plugin"
    build_program guest
}

setup() {
    start_afresh
    guest=$BATS_FILE_TMPDIR/guest
    example=$BATS_FILE_TMPDIR/plugin/lib/tessera
    hierarchy=$BATS_FILE_TMPDIR/hierarchy_plugins/lib/tessera
}

@test "the example takes the barrier once it is on the component path, and leaves the rest" {
    run -0 mpiexec --explain -n 6 "$guest" barriers
    never_says example
    run -0 mpiexec --explain --mca mca_base_component_path "$example" -n 6 "$guest" barriers
    says '^coll: example ml$'
    says 'radix 4'
}

@test "the example's parameter is listed, checked, and taken from the lowest rank" {
    search "$example"
    run -0 tessera_info --param coll example
    says 'coll_example_radix'
    run -0 mpiexec --explain -n 1 env TESSERA_MCA_coll_example_radix=2 "$guest" barriers : -n 5 "$guest" barriers
    says 'radix 2'
    never_says 'radix 4'
    run ! mpiexec --mca coll_example_radix 0 -n 2 "$guest" barriers
    says coll_example_radix
}

@test "a bcol from outside the tree runs and is reported as used" {
    run -0 mpiexec --explain --mca mca_base_component_path "$hierarchy" -n 3 "$guest" barriers
    says '^bcol:.* star'
    says_once 'bcol/star: ran a barrier of 3 ranks'
}

@test "a plugin can ask whether a bcol was requested, and whether it is used" {
    search "$hierarchy"
    export BE_CURIOUS=1
    run -0 mpiexec --mca bcol sm,p2p -n 3 "$guest" barriers
    says_once 'sm: requested'
    says 'sm: requested 1, used 1'
    says 'p2p: requested 1, used 0'
    run -0 mpiexec --check --mca bcol p2p -n 3 "$guest" barriers
    says 'sm: requested 0, used 0'
    says 'p2p: requested 1, used 1'
}

@test "a pmi component from outside the tree carries a job of several ranks" {
    search "$BATS_FILE_TMPDIR/launcher_plugin/lib/tessera"
    mpicc "$BATS_TEST_DIRNAME/../cases/_job.c" -I"$BATS_TEST_DIRNAME/../cases" -o job -lm
    TESSERA_MCA_mpi_explain=1 run -0 xargs -P 3 -I RANK timeout 30 env FOLDER_JOB="RANK 3" ./job <<<$'0\n1\n2'
    says '^right on 3$'
    says '^pmi: folder$'
    says '^btl:.* sm'
    says "compared their hosts' names"

    run ! timeout 30 env FOLDER_JOB="0 100000000" ./job
    says 'a job can have at most 2097151'
}

#!/bin/bash
# Plugins of coll, bcol and pmi that other projects build against the installation.
# seconds: 280
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
mpicc -pthread "$CASES/_guest.c" -o guest
install_project "$PREFIX/share/doc/tessera/examples/plugin" example
install_project "$HERE/_hierarchy_plugins" hierarchy
install_project "$HERE/_launcher_plugin" launcher
guest=$PWD/guest
example=$PWD/example/lib/tessera
hierarchy=$PWD/hierarchy/lib/tessera

search() { export TESSERA_MCA_mca_base_component_path=$1; }

test_the_example_takes_the_barrier_once_it_is_on_the_component_path_and_leaves_the_rest() {
    works mpiexec --explain -n 6 "$guest" barriers
    never_says example
    works mpiexec --explain --mca mca_base_component_path "$example" -n 6 "$guest" barriers
    says '^coll: example ml$'
    says 'radix 4'
}

test_the_examples_parameter_is_listed_checked_and_taken_from_the_lowest_rank() {
    search "$example"
    works tessera_info --param coll example
    says 'coll_example_radix'
    works mpiexec --explain -n 1 env TESSERA_MCA_coll_example_radix=2 "$guest" barriers : -n 5 "$guest" barriers
    says 'radix 2'
    never_says 'radix 4'
    refused mpiexec --mca coll_example_radix 0 -n 2 "$guest" barriers
    says coll_example_radix
}

test_a_plugin_is_optimised_unless_its_author_chooses_otherwise() {
    works ninja -C "$COMMON/example.build" -t commands
    says ' -O2 .*example.cpp'
    for choice in -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS=-O1; do
        works cmake -S "$SOURCE/examples/plugin" -B "build$choice" -G Ninja "$choice"
        works ninja -C "build$choice" -t commands
        says 'example.cpp'
        never_says ' -O2 '
    done
}

test_a_bcol_from_outside_the_tree_runs_and_is_reported_as_used() {
    works mpiexec --explain --mca mca_base_component_path "$hierarchy" -n 3 "$guest" barriers
    says '^bcol:.* star'
    says_once 'bcol/star: ran a barrier of 3 ranks'
}

test_a_plugin_can_ask_whether_a_bcol_was_requested_and_whether_it_is_used() {
    search "$hierarchy"
    export BE_CURIOUS=1
    works mpiexec --mca bcol sm,p2p -n 3 "$guest" barriers
    says_once 'sm: requested'
    says 'sm: requested 1, used 1'
    says 'p2p: requested 1, used 0'
    works mpiexec --check --mca bcol p2p -n 3 "$guest" barriers
    says 'sm: requested 0, used 0'
    says 'p2p: requested 1, used 1'
}

test_a_pmi_component_from_outside_the_tree_carries_a_job_of_several_ranks() {
    search "$COMMON/launcher/lib/tessera"
    TESSERA_MCA_mpi_explain=1 works xargs -P 3 -I RANK timeout 30 env FOLDER_JOB="RANK 3" "$COMMON/job" <<<$'0\n1\n2'
    says '^right on 3$'
    says '^pmi: folder$'
    says '^btl:.* sm'
    says "compared their hosts' names"

    refused timeout 30 env FOLDER_JOB="0 100000000" "$COMMON/job"
    says 'a job can have at most 2097151'
}

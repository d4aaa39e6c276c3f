#!/bin/bash
# Hooks that are asked for see calls and messages, several at once; the others' files stay unread.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_to_the_first.c" program
install_project "$PREFIX/share/doc/tessera/examples/hook" example
mpicc -shared -fPIC "$HERE/_probe_hook.c" -o example/lib/tessera/mca_hook_probe.so
export TESSERA_MCA_mca_base_component_path=$PWD/example/lib/tessera
program=$PWD/program

test_no_hooks_file_is_read_unless_it_is_asked_for() {
    mkdir broken
    for name in check profile other; do echo broken >broken/mca_hook_$name.so; done
    export TESSERA_MCA_mca_base_component_path=$PWD/broken
    works mpiexec --explain -n 2 "$program"
    never_says hook
    works mpiexec --profile -n 2 "$program"
    says_once 'passing over'
    says 'passing over .*mca_hook_profile.so'
}

test_the_example_reports_for_the_whole_job_beside_other_hooks() {
    works mpiexec --mca hook example --profile --check --explain -n 3 "$program"
    says '^hook: check profile example$'
    says_once 'profile of 3 ranks'
    [[ $(grep -A 2 'bytes sent' log) == $'tessera: bytes sent between ranks:\n  1 -> 0: 4\n  2 -> 0: 400000' ]] ||
        fail "wrong report"
}

test_a_hook_sees_each_call_and_both_ends_of_each_message() {
    works mpiexec --mca hook probe -n 3 "$program"
    says_once '^sent: peer 0, source 1, tag 1, 4 bytes'
    says_once '^arrived: peer 1, source 1, tag 1, 4 bytes'
    says_once '^sent: peer 0, source 0, tag 2, 400000 bytes'
    says_once '^arrived: peer 2, source 0, tag 2, 400000 bytes'
    [[ $(grep -o 'context.*' log | uniq -c) =~ ^\ *4\ context\ [0-9]+$ ]] || fail "expected four messages on one context"
    says_times 2 '^begins MPI_Send$'
    says_once '^ends MPI_Send of 400000 bytes$'
}

test_hooks_and_the_tool_interface_watch_messages_independently() {
    works mpiexec --mca hook example -n 2 "$program" twice
    says '^  1 -> 0: 8$'
}

test_a_flag_whose_hook_is_excluded_says_so_and_a_named_hook_needs_no_flag() {
    works mpiexec --mca hook ^profile --profile -n 2 "$program"
    says_once 'profile needs the hook profile'
    never_says 'profile of'
    works mpiexec --mca hook profile -n 2 "$program"
    says_once 'profile of 2 ranks'
    refused mpiexec --mca hook trace -n 2 "$program"
    says 'hook trace: there is no file.*--trace'
    works mpiexec --mca hook comm_method --mca hook_comm_method_display mpi_init -n 2 "$program"
    never_says .
}

test_a_hook_that_breaks_its_contract_is_named() {
    FAULT=1 refused mpiexec --mca hook probe -n 2 "$program"
    says 'hook probe has only some of take_report'
}

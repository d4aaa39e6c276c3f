#!/bin/bash
# --check reports each kind of mistake once, with the lines of both sides, and lets the job end. Correct programs get no
# word. The memory checkers see through the library.
# seconds: 200
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
# shellcheck source=_lines.sh
. "$HERE/_lines.sh"
source=$HERE/_misuse.c
mpicc -g -pthread "$source" -o misuse
misuse=$PWD/misuse

# found SCENARIO MESSAGE [OPTION...]
found() {
    works mpiexec --check "${@:3}" -n 3 "$misuse" "$1"
    says_once 'check: '
    says "check: .*$2"
    names_lines "$source" "$1"
}

test_types_of_messages() {
    found types_differ 'types of a message and its receive differ'
    says '3 x MPI_FLOAT'
    found types_differ 'types of a message' --mca btl self,tcp
    found late_types_differ 'types of a message'
    found persistent_types_differ 'types of a message'
}

test_pending_buffers() {
    found send_buffer_changes 'changed a buffer'
    found receive_buffer_changes 'changed a buffer'
    found receives_overlap 'memory that a pending operation uses'
    found type_overlaps_itself 'overlaps itself'
}

test_buffers_beside_the_programs_objects() {
    [[ -z ${ASAN_OPTIONS:-} ]] || skip 'AddressSanitizer takes the place of these checks'
    found beyond_heap_block 'span 64 bytes, but a heap block has at most 40'
    found beyond_variable 'span 20 bytes, but the variable row has at most 16'
    found other_variable_type 'MPI_DOUBLE, but the variable steps holds long'
}

test_send_modes() {
    found relies_on_buffering 'relies on its sends being buffered'
    found ready_too_early 'ready send has reached rank 1'
    ends_with 1 mpiexec --check -n 2 "$misuse" true_deadlock
    says_once '^mpiexec: deadlock'
    never_says 'buffered'
}

test_windows() {
    found origins_race "race for byte 8 of rank 0's"
    found locked_origins_race "race for byte 0 of rank 0's"
    found false_assertion 'MPI_MODE_NOPUT was false'
    found target_type_differs 'types of origin and target differ'
}

test_threads_and_handles() {
    found second_thread 'second thread, but has only MPI_THREAD_SINGLE'
    found handles_leak 'not freed'
    says '5 x communicator from MPI_Comm_dup'
}

test_correct_programs_get_no_word() {
    for scenario in interleaved_columns part_of_a_structure receiver_waits_for_a_file ordered_accesses \
        many_types_agree communicator_for_life; do
        works mpiexec --check -n 3 "$misuse" $scenario
        never_says .
    done
}

test_a_job_in_which_only_some_ranks_check_still_runs() {
    for scenario in interleaved_columns ordered_accesses; do
        works mpiexec -n 1 env TESSERA_MCA_mpi_check=1 "$misuse" $scenario : -n 2 "$misuse" $scenario
        never_says .
    done
}

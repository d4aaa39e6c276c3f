#!/bin/bash
# --check names the call, the argument and the rank that differs, and is silent about correct programs.
# seconds: 280
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_checked.c" checked
checked=$PWD/checked

# caught SCENARIO MESSAGE
caught() {
    ends_with 1 mpiexec --check -n 4 "$checked" "$1"
    says_once coll/check
    says "$2"
    says_times 2 "^  rank .* in [a-z_]+\+0x.* \(checked\)$"
}

test_the_rank_that_makes_another_call_is_named_even_if_it_is_rank_0_or_the_call_is_only_nonblocking() {
    caught other_call 'rank 0 calls MPI_Barrier, but rank 1 calls MPI_Bcast, as do 2 others'
    caught other_form 'rank 3 calls MPI_Ibarrier, but rank 0 calls MPI_Barrier'
}

test_another_root_or_operator_is_named_with_both_values_and_a_communicators_name_stays_text() {
    caught other_root 'MPI_Bcast on rev\?%sersed: .*rank 1 \(rank 2 of the job\) passes root 1, but .* root 0'
    caught other_operator 'MPI_Allreduce_init .*rank 1 passes MPI_MAX, but rank 0 passes MPI_SUM'
}

test_type_signatures_are_compared_those_of_v_forms_pair_by_pair() {
    caught other_type 'rank 2 passes 2 x MPI_FLOAT \(8 bytes\), but rank 0 passes 2 x MPI_INT'
    caught other_count 'rank 1 expects 4 x MPI_INT .*, but rank 0 passes 1 x MPI_INT'
    caught other_pair 'rank 3 sends 2 x MPI_INT .*, but rank 1 expects 1 x MPI_INT'
}

test_intercommunicators_and_neighbourhoods_are_compared() {
    caught other_root_across 'rank 3 of the job passes root 0, but must pass 1'
    caught other_count_across 'rank 3 of the job sends 2 x MPI_INT'
    caught other_neighbor 'rank 3 sends 1 x MPI_FLOAT'
}

test_correct_programs_pass_in_silence() {
    for scenario in equal_signatures uneven_blocks overlapping tidy_requests; do
        works mpiexec --check -n 4 "$checked" $scenario
        never_says .
    done
    right_on 4 mpiexec --check -n 4 "$COMMON/job"
}

test_the_check_changes_no_bit_of_a_sum() {
    expected=$(mpiexec -n 5 "$checked" rounded_sums)
    works mpiexec --check -n 5 "$checked" rounded_sums
    [[ -s log && $(<log) == "$expected" ]]
}

test_a_job_in_which_only_some_ranks_check_or_which_excludes_the_component_still_runs() {
    works mpiexec -n 2 env TESSERA_MCA_mpi_check=1 "$checked" overlapping : -n 2 "$checked" overlapping
    works mpiexec --check --mca coll basic -n 4 "$checked" overlapping
    says_once 'cannot compare collectives'
}

test_mpi_finalize_lists_what_is_left_over_briefly_and_only_with_check() {
    works mpiexec --check -n 4 "$checked" leftovers
    says 'receive request from rank 1 with tag 5 on MPI_COMM_WORLD, from MPI_Irecv in leftovers.*, was never completed'
    says_once 'send request to rank 2 with tag 6 .*never completed'
    says 'message of 4 bytes from rank 1 with tag 6 on MPI_COMM_WORLD, from MPI_Send in leftovers.*never received'
    says 'and 12 more'
    works mpiexec -n 4 "$checked" leftovers
    never_says .
}

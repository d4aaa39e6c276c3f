#!/usr/bin/env bats
load helpers

setup_file() { build_program checked; }

setup() {
    start_afresh
    checked=$BATS_FILE_TMPDIR/checked
}

# caught SCENARIO MESSAGE
caught() {
    run -1 mpiexec --check -n 4 "$checked" "$1"
    says_once coll/check
    says "$2"
}

@test "the rank that makes another call is named, even if it is rank 0 or the call is only nonblocking" {
    caught other_call 'rank 0 calls MPI_Barrier, but rank 1 calls MPI_Bcast, as do 2 others'
    caught other_form 'rank 3 calls MPI_Ibarrier, but rank 0 calls MPI_Barrier'
}

@test "another root or operator is named with both values, and a communicator's name stays text" {
    caught other_root 'MPI_Bcast on rev\?%sersed: .*rank 1 \(rank 2 of the job\) passes root 1, but .* root 0'
    caught other_operator 'MPI_Allreduce_init .*rank 1 passes MPI_MAX, but rank 0 passes MPI_SUM'
}

@test "type signatures are compared, those of v forms pair by pair" {
    caught other_type 'rank 2 passes 2 x MPI_FLOAT \(8 bytes\), but rank 0 passes 2 x MPI_INT'
    caught other_count 'rank 1 expects 4 x MPI_INT .*, but rank 0 passes 1 x MPI_INT'
    caught other_pair 'rank 3 sends 2 x MPI_INT .*, but rank 1 expects 1 x MPI_INT'
}

@test "intercommunicators and neighbourhoods are compared" {
    caught other_root_across 'rank 3 of the job passes root 0, but must pass 1'
    caught other_count_across 'rank 3 of the job sends 2 x MPI_INT'
    caught other_neighbor 'rank 3 sends 1 x MPI_FLOAT'
}

@test "correct programs pass in silence" {
    for scenario in equal_signatures uneven_blocks overlapping tidy_requests; do
        run -0 mpiexec --check -n 4 "$checked" $scenario
        never_says .
    done
}

@test "the check changes no bit of a sum" {
    expected=$(mpiexec -n 5 "$checked" rounded_sums)
    run -0 mpiexec --check -n 5 "$checked" rounded_sums
    [[ -n $output && $output == "$expected" ]]
}

@test "a job in which only some ranks check, or which excludes the component, still runs" {
    run -0 mpiexec -n 2 env TESSERA_MCA_mpi_check=1 "$checked" overlapping : -n 2 "$checked" overlapping
    run -0 mpiexec --check --mca coll basic -n 4 "$checked" overlapping
    says_once 'cannot compare collectives'
}

@test "MPI_Finalize lists what is left over, briefly, and only with --check" {
    run -0 mpiexec --check -n 4 "$checked" leftovers
    says 'receive request from rank 1 with tag 5 on MPI_COMM_WORLD was never completed'
    says_once 'send request .*never waited for'
    says 'message from rank 1 with tag 6 on MPI_COMM_WORLD \(4 bytes\) was never received \(2 times\)'
    says 'and 12 more'
    run -0 mpiexec -n 4 "$checked" leftovers
    never_says .
}

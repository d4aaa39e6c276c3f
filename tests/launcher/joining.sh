# shellcheck shell=bash disable=SC2016
# How a process finds its job, or finds that it has none.

alone="0 of 1, app 0, universe $(env -u OMP_NUM_THREADS nproc), package -1, roomy"

test_ranks_learn_the_job_and_their_locality() {
    local allowed
    allowed=$(taskset -cp $$)
    HWLOC_SYNTHETIC='pack:2 core:2 pu:1' exits 0 mpiexec -usize 9 --map-by package \
        -n 1 taskset -c "${allowed##*[ ,-]}" rank join meet print finalize : \
        -n 1 taskset -c "${allowed##*[ ,-]}" rank join meet print finalize
    printed '0 of 2, app 0, universe 9, package 0, oversubscribed' '1 of 2, app 1, universe 9, package 1, oversubscribed'
}

test_a_message_is_said_once_per_job() {
    exits 0 mpiexec -n 4 rank join say=hello finalize
    [[ $(<err) == 'tessera: hello' ]] || fail "expected one message"
}

test_a_wrapper_may_close_or_reuse_the_descriptor() {
    local redirection
    for redirection in '>&-' '</dev/zero'; do
        exits 0 mpiexec -n 2 bash -c 'IFS=: read -r _ number _ <<<"$TESSERA_LAUNCH"
            eval "exec $number$0"
            exec rank join meet print finalize' "$redirection"
        [[ $(grep -c ' of 2,' out) == 2 ]] || fail "the ranks did not join"
    done
}

test_a_program_that_a_rank_starts_is_a_singleton_whichever_environment_it_gets() {
    exits 0 mpiexec --bind-to none -n 2 rank join 'run=rank join print finalize' meet finalize
    printed "$alone" "$alone"
    exits 0 mpiexec --bind-to none -n 2 sh -c 'exec rank join "run=TESSERA_LAUNCH=$TESSERA_LAUNCH rank join print" meet finalize'
    printed "$alone" "$alone"
}

test_a_wrapper_that_clears_the_environment_never_makes_singletons() {
    local cleared=(env -i "TESSERA_MCA_mca_base_component_path=${TESSERA_MCA_mca_base_component_path:?}" bin/rank)
    exits 1 mpiexec --bind-to none -n 2 "${cleared[@]}" join print finalize
    said 'removed TESSERA_LAUNCH'
    exits 0 mpiexec -n 1 "${cleared[@]}" join print finalize
    printed "$alone"
    exits 0 mpiexec --bind-to none -n 2 rank join "run=${cleared[*]} join print finalize" meet finalize
    printed "$alone" "$alone"
}

test_a_rank_may_run_mpiexec() {
    exits 0 mpiexec -n 2 rank join 'run=mpiexec -n 3 rank join meet print finalize' meet finalize
    [[ $(grep -c ' of 3,' out) == 6 ]] || fail "expected two jobs of three"
}

test_a_script_may_run_one_mpi_program_after_another() {
    exits 0 mpiexec -n 3 sh -c 'rank join meet finalize && rank join meet print finalize'
    [[ $(grep -c ' of 3,' out) == 3 ]] || fail "the second program did not join"
}

test_several_tasks_of_another_launcher_never_run_as_singletons() {
    local variable
    for variable in PMI_SIZE=2 PMIX_RANK=0 OMPI_COMM_WORLD_SIZE=2 SLURM_STEP_NUM_TASKS=4; do
        exits 1 env "$variable" rank join print
        said "$variable"
        exits 0 env "$variable" mpiexec -n 2 rank join meet finalize
    done
    exits 1 mpiexec --mca pmi singleton -n 2 rank join print
    said native
    exits 0 env SLURM_NTASKS=4 SLURM_PROCID=0 rank join print
    printed "$alone"
}

test_a_limit_on_file_sizes_is_kept_or_explained() {
    ulimit -f 1024
    exits 0 mpiexec -n 2 rank join meet finalize
    exits 0 rank join meet finalize
    ulimit -f 4
    exits 1 mpiexec -n 2 rank join meet finalize
    said 'ulimit -f'
}

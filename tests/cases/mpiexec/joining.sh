#!/bin/bash
# How a process finds its job, or finds that it has none.
# seconds: 280
# shellcheck source=_scripted.sh disable=SC2016
. "$HERE/_scripted.sh"

alone="0 of 1, app 0, universe $(env -u OMP_NUM_THREADS nproc), package -1, roomy"

test_ranks_learn_the_job_and_their_locality() {
    local cpu
    cpu=$(last_allowed_cpu)
    HWLOC_SYNTHETIC='pack:2 core:2 pu:1' ends 0 mpiexec -usize 9 --map-by package \
        -n 1 taskset -c "$cpu" rank join meet print finalize : \
        -n 1 taskset -c "$cpu" rank join meet print finalize
    printed '0 of 2, app 0, universe 9, package 0, oversubscribed' '1 of 2, app 1, universe 9, package 1, oversubscribed'
}

test_a_wrapper_may_close_or_reuse_the_descriptor() {
    local redirection
    for redirection in '>&-' '</dev/zero'; do
        ends 0 mpiexec -n 2 bash -c 'IFS=: read -r _ number _ <<<"$TESSERA_LAUNCH"
            eval "exec $number$0"
            exec rank join meet print finalize' "$redirection"
        [[ $(grep -c ' of 2,' out) == 2 ]] || fail "the ranks did not join"
    done
}

test_a_program_that_a_rank_starts_is_a_singleton_whichever_environment_it_gets() {
    ends 0 mpiexec --bind-to none -n 2 rank join 'run=rank join print finalize' meet finalize
    printed "$alone" "$alone"
    ends 0 mpiexec --bind-to none -n 2 sh -c 'exec rank join "run=TESSERA_LAUNCH=$TESSERA_LAUNCH rank join print" meet finalize'
    printed "$alone" "$alone"
}

test_a_wrapper_that_clears_the_environment_never_makes_singletons() {
    ln -s "$PREFIX/lib/tessera" plugins
    local cleared=(env -i TESSERA_MCA_mca_base_component_path=plugins bin/rank)
    ends 1 mpiexec --bind-to none -n 2 "${cleared[@]}" join print finalize
    complains 'removed TESSERA_LAUNCH'
    ends 0 mpiexec -n 1 "${cleared[@]}" join print finalize
    printed "$alone"
    ends 0 mpiexec --bind-to none -n 2 rank join "run=${cleared[*]} join print finalize" meet finalize
    printed "$alone" "$alone"
}

test_a_rank_may_run_mpiexec() {
    ends 0 mpiexec -n 2 rank join 'run=mpiexec -n 3 rank join meet print finalize' meet finalize
    [[ $(grep -c ' of 3,' out) == 6 ]] || fail "expected two jobs of three"
}

test_a_script_may_run_one_mpi_program_after_another() {
    ends 0 mpiexec -n 3 sh -c 'rank join meet finalize && rank join meet print finalize'
    [[ $(grep -c ' of 3,' out) == 3 ]] || fail "the second program did not join"
}

test_several_tasks_of_another_launcher_never_run_as_singletons() {
    local variable
    for variable in PMI_SIZE=2 PMIX_RANK=0 OMPI_COMM_WORLD_SIZE=2 SLURM_STEP_NUM_TASKS=4; do
        ends 1 env "$variable" rank join print
        complains "$variable"
        ends 0 env "$variable" mpiexec -n 2 rank join meet finalize
    done
    ends 1 mpiexec --mca pmi singleton -n 2 rank join print
    complains native
    ends 0 env SLURM_NTASKS=4 SLURM_PROCID=0 rank join print
    printed "$alone"
}

test_a_limit_on_file_sizes_is_kept_or_explained() {
    ulimit -f 1024
    ends 0 mpiexec -n 2 rank join meet finalize
    ends 0 rank join meet finalize
    ulimit -f 4
    ends 1 mpiexec -n 2 rank join meet finalize
    complains 'ulimit -f'
}

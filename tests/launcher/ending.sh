# shellcheck shell=bash disable=SC2016,SC2154
# How jobs end.

# A rank with a child in its own group, and one that has left for a session of its own.
family='sleep 300 & echo $! >>pids; setsid sleep 300 & echo $! >>pids; echo $$ >>pids; wait'

test_the_first_failure_gives_the_status_and_is_named() {
    exits 3 mpiexec -n 2 sleep 300 : -n 1 sh -c 'printf why >&2; exit 3'
    said '^why$'
    said '^mpiexec: rank 2 .* exited with status 3'
    exits 139 mpiexec -n 1 sleep 300 : -n 1 sh -c 'kill -SEGV $$'
    said 'rank 1 .* SIGSEGV'
}

test_an_abort_is_never_success_even_behind_a_wrapper_that_lingers() {
    exits 7 mpiexec -n 1 sleep 300 : -n 1 sh -c 'rank join abort=7; sleep 300'
    said 'rank 1 .* code 7'
    exits 1 mpiexec -n 1 sh -c 'rank join abort=256; true'
    exits 1 rank join abort=0
}

test_a_rank_that_skips_init_or_finalize_ends_the_job() {
    exits 1 mpiexec -n 1 rank join meet doubt sleep=MPI_Recv : -n 1 rank join meet
    said 'rank 1 .* without calling MPI_Finalize'
    exits 1 mpiexec -n 1 rank join meet : -n 1 true
    said 'rank 1 .* without calling MPI_Init'
    exits 1 mpiexec -n 1 sh -c 'rank join; sleep 300'
    said 'rank 0 .* its wrapper still runs'
}

test_a_failure_after_finalize_lets_the_others_finish() {
    exits 5 mpiexec -n 1 sh -c 'rank join finalize; exit 5' : -n 1 rank join finalize 'run=sleep 0.5; echo saved'
    printed saved
}

test_signals_arrive_as_themselves() {
    local catcher='trap "echo USR1" USR1; trap "echo HUP; exit" HUP; echo $$ >>pids; while :; do sleep 0.05; done'
    start 2 env --default-signal=HUP mpiexec -n 2 bash -c "$catcher"
    kill -USR1 "$job"
    eventually has_lines 2 out
    kill -HUP "$job"
    job_exits 129
    printed USR1 USR1 HUP HUP
}

test_a_rank_that_ignores_the_signal_is_killed() {
    start 3 mpiexec -n 1 sh -c "trap '' TERM; $family"
    kill -TERM "$job"
    job_exits 143
    none_left
}

test_killing_either_process_of_mpiexec_leaves_nothing() {
    start 6 mpiexec -n 2 sh -c "$family"
    kill -KILL "$job"
    job_exits 137
    none_left
    start 6 mpiexec -n 2 sh -c "echo \$PPID >supervisor; $family"
    kill -KILL "$(<supervisor)"
    job_exits 137
    none_left
}

test_what_a_healthy_job_leaves_running_is_ended() {
    exits 0 mpiexec -n 2 sh -c 'setsid sleep 300 & echo $! >>pids'
    none_left
    quiet
}

test_a_deadlock_is_reported_with_like_ranks_grouped() {
    exits 1 mpiexec -n 1 rank join $'sleep=MPI_Recv from rank 1\na hint' : -n 2 rank join sleep=MPI_Barrier
    said deadlock
    said '^  rank 0: MPI_Recv from rank 1$'
    said '^ +a hint$'
    said '^  ranks 1-2: MPI_Barrier$'
}

test_doubt_a_busy_rank_or_the_parameter_keeps_the_report_back() {
    exits 124 mpiexec --timeout 1 -n 2 rank join doubt sleep=MPI_Recv
    exits 124 mpiexec --timeout 1 --mca mpi_deadlock_detection off -n 2 rank join sleep=MPI_Recv
    MPIEXEC_TIMEOUT=1 exits 124 mpiexec -n 1 rank join sleep=MPI_Recv : -n 1 rank join 'run=sleep 300'
    said 'rank 1: outside MPI'
}

test_a_stopped_rank_is_not_deadlocked_until_it_goes_on() {
    local record='run=echo $PPID >pids'
    start 1 mpiexec -n 1 rank join "$record" sleep=MPI_Recv : -n 1 sh -c 'until [ -e go ]; do sleep 0.02; done
        exec rank join sleep=MPI_Recv'
    sleep 0.2
    kill -STOP "$(<pids)"
    touch go
    sleep 0.7
    quiet
    kill -CONT "$(<pids)"
    job_exits 1
    said deadlock
}

test_sigquit_shows_the_ranks_and_lets_the_job_go_on() {
    start 2 mpiexec -n 2 rank join 'run=echo $$ >>pids; until [ -e go ]; do sleep 0.02; done' finalize
    kill -QUIT "$job"
    eventually grep -q 'ranks 0-1: outside MPI' err
    touch go
    job_exits 0
}

#!/bin/bash
# How jobs end.
# seconds: 280
# shellcheck source=_scripted.sh disable=SC2016
. "$HERE/_scripted.sh"

# A rank with a child in its own group, and one that has left for a session of its own.
family='sleep 300 & echo $! >pid.$!; setsid sleep 300 & echo $! >pid.$!; echo $$ >pid.$$; wait'

test_the_first_failure_gives_the_status_and_is_named() {
    ends 3 mpiexec -n 2 sleep 300 : -n 1 sh -c 'printf why >&2; exit 3'
    complains '^why$'
    complains '^mpiexec: rank 2 .* exited with status 3'
    ends 139 mpiexec -n 1 sleep 300 : -n 1 sh -c 'kill -SEGV $$'
    complains 'rank 1 .* SIGSEGV'
}

test_an_abort_is_never_success_even_behind_a_wrapper_that_lingers() {
    ends 7 mpiexec -n 1 sleep 300 : -n 1 sh -c 'rank join abort=7; sleep 300'
    complains 'rank 1 .* code 7'
    ends 1 mpiexec -n 1 sh -c 'rank join abort=256; true'
    ends 1 rank join abort=0
}

test_a_rank_that_skips_init_or_finalize_ends_the_job() {
    ends 1 mpiexec -n 1 rank join meet doubt sleep=MPI_Recv : -n 1 rank join meet
    complains 'rank 1 .* without calling MPI_Finalize'
    ends 1 mpiexec -n 1 rank join meet : -n 1 true
    complains 'rank 1 .* without calling MPI_Init'
    ends 1 mpiexec -n 1 sh -c 'rank join; sleep 300'
    complains 'rank 0 .* its wrapper still runs'
}

test_a_failure_after_finalize_lets_the_others_finish() {
    ends 5 mpiexec -n 1 sh -c 'rank join finalize; exit 5' : -n 1 rank join finalize 'run=sleep 0.5; echo saved'
    printed saved
}

test_signals_arrive_as_themselves() {
    local catcher='trap "echo USR1" USR1; trap "echo HUP; exit" HUP; echo $$ >pid.$$; while :; do sleep 0.05; done'
    start 2 env --default-signal=HUP mpiexec -n 2 bash -c "$catcher"
    kill -USR1 $!
    eventually 30 has_lines 2 out
    kill -HUP $!
    finishes 129 $!
    printed USR1 USR1 HUP HUP
}

test_a_rank_that_ignores_the_signal_is_killed() {
    start 3 mpiexec -n 1 sh -c "trap '' TERM; $family"
    kill -TERM $!
    finishes 143 $!
    no_process_left "after the job"
}

test_killing_either_process_of_mpiexec_leaves_nothing() {
    start 6 mpiexec -n 2 sh -c "$family"
    kill -KILL $!
    finishes 137 $!
    no_process_left "after the job"
    start 6 mpiexec -n 2 sh -c "echo \$PPID >supervisor; $family"
    kill -KILL "$(<supervisor)"
    finishes 137 $!
    no_process_left "after the job"
}

test_what_a_healthy_job_leaves_running_is_ended() {
    ends 0 mpiexec -n 2 sh -c 'setsid sleep 300 & echo $! >pid.$!'
    no_process_left "after the job"
    quiet
}

test_a_deadlock_is_reported_with_like_ranks_grouped() {
    ends 1 mpiexec -n 1 rank join $'sleep=MPI_Recv from rank 1\na hint' : -n 2 rank join sleep=MPI_Barrier
    complains deadlock
    complains '^  rank 0: MPI_Recv from rank 1$'
    complains '^ +a hint$'
    complains '^  ranks 1-2: MPI_Barrier$'
}

test_doubt_a_busy_rank_or_the_parameter_keeps_the_report_back() {
    ends 124 mpiexec --timeout 1 -n 2 rank join doubt sleep=MPI_Recv
    ends 124 mpiexec --timeout 1 --mca mpi_deadlock_detection off -n 2 rank join sleep=MPI_Recv
    MPIEXEC_TIMEOUT=1 ends 124 mpiexec -n 1 rank join sleep=MPI_Recv : -n 1 rank join 'run=sleep 300'
    complains 'rank 1: outside MPI'
}

test_a_stopped_rank_is_not_deadlocked_until_it_goes_on() {
    local record='run=echo $PPID >pid.0'
    start 1 mpiexec -n 1 rank join "$record" sleep=MPI_Recv : -n 1 sh -c 'until [ -e go ]; do sleep 0.02; done
        exec rank join sleep=MPI_Recv'
    sleep 0.2
    kill -STOP "$(<pid.0)"
    touch go
    sleep 0.7
    quiet
    kill -CONT "$(<pid.0)"
    finishes 1 $!
    complains deadlock
}

test_sigquit_shows_the_ranks_and_lets_the_job_go_on() {
    start 2 mpiexec -n 2 rank join 'run=echo $$ >pid.$$; until [ -e go ]; do sleep 0.02; done' finalize
    kill -QUIT $!
    eventually 30 grep -q 'ranks 0-1: outside MPI' err
    touch go
    finishes 0 $!
}

#!/bin/bash
# Jobs that outlive their ranks.
# seconds: 280
# shellcheck source=_scripted.sh disable=SC2016
. "$HERE/_scripted.sh"

test_survivors_on_all_hosts_wake_and_hear_of_deaths_in_order() {
    local hosts
    for hosts in localhost:5 a:2,localhost:1,b:2; do
        ends 0 mpiexec --with-ft ulfm -launcher fork -H $hosts -n 2 rank join deaths=2 finalize : \
            -n 1 rank join deaths=1 die : -n 1 rank join 'run=sleep 0.3' : -n 1 rank join deaths=2 finalize
        printed 'dead: 3 2' 'dead: 3 2' 'dead: 3 2'
        complains 'rank 3 .* exited without calling MPI_Finalize; the job goes on'
        has_lines 2 err || fail "expected one line for each death"
    done
}

test_a_rank_that_dies_without_an_address_record_blocks_no_lookup() {
    local hosts ending
    for hosts in localhost:2 a,b; do
        for ending in 'rank die' true; do
            # shellcheck disable=SC2086
            ends 0 mpiexec --enable-recovery -launcher fork -H $hosts -n 1 $ending : -n 1 rank join address=0 finalize
            printed '0 has died'
        done
    done
}

test_any_source_of_the_parameter_lets_the_job_go_on() {
    local ranks=(-n 1 rank join die : -n 1 rank join deaths=1 finalize)
    TESSERA_MCA_mpi_ft_enable=true ends 0 mpiexec "${ranks[@]}"
    mkdir .tessera
    echo 'mpi_ft_enable = 1' >.tessera/mca-params.conf
    ends 0 mpiexec "${ranks[@]}"
    ends 137 mpiexec --with-ft no "${ranks[@]}"
}

test_the_status_is_that_of_the_survivors_and_an_abort_still_ends_the_job() {
    ends 5 mpiexec --with-ft mpi -n 1 rank join die : -n 1 sh -c 'rank join deaths=1 finalize; exit 5'
    ends 137 mpiexec --with-ft ulfm -n 2 rank join die
    ends 9 mpiexec --with-ft ulfm -n 1 rank join abort=9 : -n 1 rank join deaths=2
}

test_the_program_behind_a_dead_wrapper_is_gone_when_its_death_is_told() {
    ends 0 mpiexec --with-ft ulfm \
        -n 1 sh -c 'rank join meet deaths=2 & echo $! >pids; until [ -e met ]; do sleep 0.02; done; kill -9 $$' : \
        -n 1 rank join meet 'run=touch met' deaths=1 'run=! grep -qs "^State:.[SR]" /proc/$(cat pids)/status' finalize
    printed 'dead: 0'
}

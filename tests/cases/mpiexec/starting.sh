#!/bin/bash
# What ranks are started with.
# seconds: 280
# shellcheck source=_scripted.sh disable=SC2016
. "$HERE/_scripted.sh"

test_ranks_know_who_they_are_and_a_healthy_job_says_nothing() {
    ends 0 mpirun -np 2 sh -c 'echo $OMPI_COMM_WORLD_RANK/$OMPI_COMM_WORLD_SIZE $PMI_RANK/$PMI_SIZE $MPI_LOCALRANKID'
    printed '0/2 0/2 0' '1/2 1/2 1'
    quiet
}

test_each_program_has_its_own_folder_and_variables() {
    mkdir sub
    printf 'echo "$(basename "$PWD") ${A-} ${B-} ${C-}"\n' >show
    chmod +x show
    C=inherited ends 0 mpiexec -genv A all -n 1 -wdir sub -env B own ./show : -n 1 -envnone show
    printed 'sub all own inherited' "$(basename "$PWD") all  "
    B=b C=c ends 0 mpiexec -genvlist C -n 1 -wdir sub ./show
    printed 'sub   c'
    ends 2 mpiexec -wdir absent -n 1 ./show
    complains '"absent"'
}

test_an_application_file_has_a_program_on_each_line() {
    printf '# two programs\r\n-n 2 echo "a  b" \\\r\n $HOME\r\n\r\n-np 1 echo c # last\r\n' >programs
    ends 0 mpiexec --app programs
    printed 'a  b $HOME' 'a  b $HOME' c
    printf -- '-n 1 echo a\n-n x echo b\n' >programs
    ends 2 mpiexec -configfile programs
    complains 'programs:2: -n must be'
}

test_a_program_that_cannot_run_is_named_once() {
    ends 127 mpiexec -n 1 touch ran : -n 3 ./absent
    complains '"./absent"'
    has_lines 1 err || fail "expected one line"
    [[ ! -e ran ]] || fail "a rank ran"
    printf '#!/bin/sh\r\necho\r\n' >script
    ends 126 mpiexec -n 2 ./script
    chmod +x script
    ends 127 mpiexec -n 2 ./script
    complains 'carriage return'
}

test_ranks_stay_inside_the_inherited_mask() {
    local cpu
    cpu=$(last_allowed_cpu)
    ends 0 taskset -c "$cpu" mpiexec -n 2 --bind-to core --report-bindings grep Cpus_allowed_list /proc/self/status
    printed "Cpus_allowed_list:	$cpu" "Cpus_allowed_list:	$cpu"
    complains "rank 1 is bound to CPU $cpu"
    ends 0 mpiexec -n 1 --cpu-set "$cpu" grep Cpus_allowed_list /proc/self/status
    printed "Cpus_allowed_list:	$cpu"
}

test_ranks_inherit_no_blocked_signal_and_no_raised_limit() {
    ends 0 mpiexec -n 1 grep SigBlk /proc/self/status
    printed "$(grep SigBlk /proc/self/status)"
    ulimit -Sn 50
    ends 0 mpiexec -n 40 sh -c 'ulimit -Sn'
    [[ $(sort -u out) == 50 ]] || fail "the limit changed"
}

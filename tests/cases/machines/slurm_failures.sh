#!/bin/bash
# In a Slurm step, a daemon that cannot start, cannot be called or is lost ends the job soon, and only its host
# is blamed. Signals reach the ranks, and nothing is left running.
# seconds: 240
# shellcheck source=../_helpers.sh disable=SC2016
. "$CASES/_helpers.sh"
on_cluster --slurm 3
[[ -n ${SLURM_JOB_ID-} ]] || exec salloc -Q -N3 --ntasks-per-node=1 bash "$0"
build "$HERE/_notes_signals.c" notes_signals

nothing_is_left() {
    for _ in {1..100}; do
        [[ $(squeue -hs -o %j | grep tessera || true)$(pgrep -f 'tessera-listen|sleep 321' || true) ]] || return 0
        sleep 0.1
    done
    fail "left running: $(squeue -hs; pgrep -af 'tessera-listen|sleep 321')"
}

# begin OPTION...: starts ranks that note signals, each with a child, and waits until they run.
# $launcher is mpiexec's pid.
begin() {
    rm -f daemon.* got.*
    mpiexec "$@" bash -c 'sleep 321 & exec ./notes_signals' >log 2>&1 &
    launcher=$!
    until [[ -s daemon.0 && -s daemon.1 && -s daemon.2 ]]; do sleep 0.05; done
}
ends() {
    local status=0
    wait "$launcher" || status=$?
    ((status == $1)) || fail "status $status and not $1"
    nothing_is_left
}

# Only node2 has this prefix. mpiexec's own host does not need it.
mkdir -p partial/bin
printf '#!/bin/sh\n[ "$(hostname)" = node2 ] || exec /absent/mpiexec\nexec "%s" "$@"\n' "$PREFIX/bin/mpiexec" >partial/bin/mpiexec
chmod +x partial/bin/mpiexec
refused mpiexec --prefix "$PWD/partial" true
says_once '^mpiexec: '
says '^mpiexec: cannot reach host node3: its daemon exited with status 127'
says '/absent/mpiexec'
says '--prefix'
nothing_is_left
refused mpiexec --prefix "$PWD/partial" --mca plm_fan_out 1 true
says '^mpiexec: cannot reach host node3 from node2: its daemon exited with status 127'
nothing_is_left
works mpiexec --prefix "$PWD/partial" -n 2 true

refused mpiexec --mca plm_slurm_args --no-such-option true
says_once '^mpiexec: cannot reach host node.: srun exited with status'
says 'unrecognized option'

ssh node2 ip route add blackhole 10.77.0.3
refused mpiexec --mca plm_fan_out 1 --mca plm_port_min 7100 --mca plm_timeout 5 true
says '^mpiexec: cannot reach host node3 from node2: '
says '^  10.77.0.3:7100: '
ssh node2 ip route del blackhole 10.77.0.3
nothing_is_left

begin
kill -KILL "$(<daemon.1)"
ends 1
says_once '^mpiexec: lost host'
says '^mpiexec: lost host node2: '
[[ $(cat got.0 got.2 | xargs) == 'TERM TERM' ]] || fail "the other ranks had no time to tidy up"

begin --mca plm_timeout 4
kill -STOP "$(<daemon.2)"
ends 1
says '^mpiexec: lost host node3: no answer for 4 s'

# Slurm sends a job's warning signal to all processes of its steps.
begin
scancel --signal=USR1 "$SLURM_JOB_ID"
until [[ -s got.0 && -s got.1 && -s got.2 ]]; do sleep 0.05; done
kill -INT "$launcher"
ends 130
[[ $(tail -qn 1 got.* | xargs) == 'INT INT INT' ]] || fail "not all ranks got SIGINT"

begin
kill -KILL "$launcher"
ends 137

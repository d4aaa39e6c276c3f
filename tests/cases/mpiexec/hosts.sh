#!/bin/bash
# Jobs of several hosts, with a stand-in for ssh that stays on this one. tests/cases/machines has the real thing.
# seconds: 280
# shellcheck source=_scripted.sh disable=SC2016
. "$HERE/_scripted.sh"

# Its logins are noisy, begin with an environment of their own, and run the file login.HOST.
fake_ssh() {
    cat >bin/ssh <<END
#!/bin/bash
while [[ \$1 == -* ]]; do shift; done
echo "\${SSH_HOST:-start} \$*" >>"$PWD/logins"
printf 'Welcome!\nNo newline'
echo 'A banner' >&2
[[ ! -e "$PWD/login.\$1" ]] || . "$PWD/login.\$1"
cd /
exec env -i PATH=/usr/bin:/bin SSH_HOST="\$1" \${own-} sh -c "\${*:2}"
END
    chmod +x bin/ssh
}

test_ranks_on_other_hosts_know_who_they_are_and_logins_stay_unheard() {
    fake_ssh
    echo '(sleep 0.1; echo Late news) &' >login.b
    ends 0 mpiexec -H a:2,localhost,b,unused -n 4 \
        sh -c 'sleep 0.3; echo ${SSH_HOST-here} $PMI_RANK/$PMI_SIZE $MPI_LOCALRANKID/$MPI_LOCALNRANKS'
    printed 'a 0/4 0/2' 'a 1/4 1/2' 'here 2/4 0/1' 'b 3/4 0/1'
    quiet
    has_lines 2 logins || fail "expected a login only where a rank runs"
}

test_daemons_form_a_tree_and_orders_reach_its_leaves() {
    fake_ssh
    seq 100000 >input
    ends 0 mpiexec --mca plm_fan_out 2 -H a,b,c,d,e,f,g --stdin 6 cat <input
    cmp input out || fail "the input changed"
    [[ $(cut -d ' ' -f 1,2 logins | sort | xargs) == 'a c a d b e b f c g start a start b' ]] ||
        fail "wrong tree: $(<logins)"
    echo 'echo No route >&2; exit 255' >login.g
    ends 1 mpiexec --mca plm_fan_out 2 -H a,b,c,d,e,f,g touch ran
    complains 'cannot reach host g from c: ssh exited with status 255'
    complains 'No route'
    [[ ! -e ran ]] || fail "a rank ran"
}

test_arguments_variables_and_paths_cross_as_data() {
    local odd=$'a  \'b\' "c" $(touch ran) `touch ran` \\ !\n*' prefix=$PWD/"it's an \$installation!"
    fake_ssh
    mkdir -p "$odd" "$prefix/bin"
    cp "$(command -v mpiexec)" "$prefix/bin"
    (cd "$odd" && A=$odd DISPLAY=:9 XAUTHORITY=x "$prefix/bin/mpiexec" -H a -x XAUTHORITY -x "B=$odd" \
        sh -c 'printf "%s|" "$0" "$A" "$B" "${PWD##*/}" "${DISPLAY-}" "$XAUTHORITY"' "$odd") >out
    [[ $(<out) == "$odd|$odd|$odd|$odd||x|" ]] || fail "something changed on the way"
    ! grep -q touch logins || fail "the job was on ssh's command line"
    ends 2 mpiexec -H -oProxyCommand=true true
    complains 'not a host name'
}

test_parameter_files_and_bindings_are_right_for_each_host() {
    fake_ssh
    mkdir .tessera
    printf 'btl = ^ucx\nplm_rsh_agent = ssh -q\n' >.tessera/mca-params.conf
    echo 'own=HWLOC_SYNTHETIC=2' >login.a
    echo 'own=HWLOC_SYNTHETIC=3' >login.b
    ends 0 mpiexec -H a,b --map-by ppr:1:hwthread --report-bindings sh -c 'echo $SSH_HOST $TESSERA_LAUNCHER_DEFAULTS'
    [[ $(cut -c 1 out | sort | xargs) == 'a a b b b' ]] || fail "wrong counts"
    grep -qF 'btl=^ucx;' out || fail "the file did not travel"
    complains 'rank 4 on .* is bound to CPU 2'
}

test_what_one_host_lacks_is_named_before_any_rank_runs() {
    fake_ssh
    ends 127 mpiexec -H a touch ran : -H b ./absent
    complains 'on b: cannot run "./absent"'
    mkdir gone
    echo "rmdir '$PWD/gone'" >login.c
    ends 2 env --chdir=gone PWD="$PWD/gone" mpiexec -H c touch "$PWD/ran"
    complains 'on c: cannot run in the folder'
    ends 1 mpiexec --prefix /absent -H a touch ran
    complains 'same path on every host'
    [[ ! -e ran ]] || fail "a rank ran"
}

test_a_silent_daemon_is_named_and_does_not_keep_an_interrupted_mpiexec() {
    fake_ssh
    start 2 mpiexec -H a,b sh -c 'echo $PPID >daemon.$SSH_HOST; echo $$ >pid.$$; exec sleep 300'
    kill -STOP "$(<daemon.b)"
    kill -QUIT $!
    eventually 30 grep -q 'rank 1: no answer from the host' err
    kill -TERM $!
    finishes 143 $!
    complains 'lost host b'
    no_process_left "after the job"
}

test_a_host_that_hangs_in_connecting_is_named_and_left() {
    fake_ssh
    echo 'exec sleep 300' >login.b
    ends 1 mpiexec --mca plm_timeout 2 -H a,b true
    complains 'cannot reach host b: no answer for 2 s'
    ends 124 mpiexec --timeout 1 -H a,b true
    complains 'no answer from b'
    no_process_left "after the job"
}

test_failures_on_another_host_give_the_status() {
    fake_ssh
    ends 7 mpiexec -H a sleep 300 : -H b sh -c 'printf why >&2; exit 7'
    [[ $(<err) == $'why\nmpiexec: rank 1 '*'exited with status 7; ending the job.' ]] || fail "wrong words"
    ends 42 mpiexec -H a rank join sleep=MPI_Recv : -H b rank join abort=42
    ends 1 mpiexec -H a rank join : -H b rank join finalize
    complains 'rank 0 .* without calling MPI_Finalize'
    ends 1 mpiexec -H a rank join sleep=MPI_Recv : -H b true
    complains 'rank 1 .* without calling MPI_Init'
    ends 1 mpiexec -H a rank join get=1:key : -H b true
    complains 'rank 1 .* without calling MPI_Init'
    has_lines 1 err || fail "expected only the cause"
}

test_a_deadlock_across_hosts_is_proved_and_doubt_on_one_is_respected() {
    fake_ssh
    ends 1 mpiexec -H a,b,localhost --map-by node -n 4 rank join sleep=MPI_Barrier
    complains 'deadlock'
    complains 'ranks 0-3: MPI_Barrier'
    ends 124 mpiexec --timeout 2 -H a rank join sleep=MPI_Recv : -H b rank join doubt sleep=MPI_Wait
    complains 'rank 1: MPI_Wait'
}

test_signals_reach_every_host() {
    fake_ssh
    start 2 mpiexec -H a,b sh -c 'trap "echo usr1" USR1; trap "echo int; exit" INT; echo $$ >pid.$$
        while :; do sleep 0.05; done 2>/dev/null'
    kill -QUIT $!
    eventually 30 grep -q 'ranks 0-1: outside MPI' err
    kill -USR1 $!
    eventually 30 has_lines 2 out
    kill -INT $!
    finishes 130 $!
    printed usr1 usr1 int int
}

test_whichever_launcher_process_is_killed_nothing_is_left() {
    local victim daemon
    fake_ssh
    for victim in mpiexec daemon front; do
        start 6 mpiexec --mca plm_fan_out 1 -H a,b,c \
            sh -c 'echo $PPID >daemon.$SSH_HOST; setsid sleep 300 & echo $! >pid.$!; echo $$ >pid.$$; wait'
        daemon=$(<daemon.b)
        case $victim in
        mpiexec) kill -KILL $! ;;
        daemon) kill -KILL "$daemon" ;;
        front) kill -KILL "$(awk '/^PPid/ { print $2 }' "/proc/$daemon/status")" ;;
        esac
        if [[ $victim == mpiexec ]]; then finishes 137 $!; else finishes 1 $! && complains 'lost host b from a'; fi
        no_process_left "after the job"
    done
}

test_lines_from_many_hosts_stay_whole_and_a_slow_reader_holds_them_back() {
    fake_ssh
    ends 0 mpiexec -l -H a:2,b:2 sh -c 'yes "$PMI_RANK is the rank" | head -n 100000'
    [[ $(sort out | uniq -c | grep -Ec '^ *100000 \[([0-3])\] \1 is the rank$') == 4 ]] || fail "broken lines"
    mpiexec -H a sh -c 'head -c 30000000 /dev/zero | tr "\0" "\n"; touch finished' |
        { sleep 1 && [[ ! -e finished ]] && wc -c; } >out
    printed 30000000
}

test_a_get_waits_for_its_put_and_fails_once_the_owner_has_gone() {
    local hosts
    fake_ssh
    for hosts in a,b localhost:2; do
        ends 0 mpiexec -H $hosts -n 1 rank join put=x fence get=1:late get=1:never finalize : \
            -n 1 rank join fence 'run=sleep 0.2' put=late get=0:x finalize
        printed '0:x is right' '1:late is right' '1:never is absent'
    done
    ends 1 mpiexec -H a rank join fence : -H b rank join finalize
    complains 'refused a fence'
}

test_a_message_is_said_once_for_all_hosts() {
    fake_ssh
    ends 0 mpiexec -H a:2,b,localhost rank join say=hello finalize
    [[ $(<err) == 'tessera: hello' ]] || fail "expected one message"
}

test_strangers_on_the_socket_for_requests_do_not_disturb_the_job() {
    cat >stranger.py <<'END'
import os, socket
sockets = {os.readlink(link.path) for link in os.scandir(f"/proc/{os.getppid()}/fd") if int(link.name) > 2}
rows = [line.split() for line in open("/proc/net/unix")]
name = next(row[7] for row in rows if f"socket:[{row[6]}]" in sockets and len(row) > 7)
def call():
    caller = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    caller.connect("\0" + name[1:])
    return caller
silent = [call() for _ in range(200)]
for packet in (b"x", bytes(160), bytes(100000)):
    caller = call()
    caller.send(packet)
    assert caller.recv(100) == b""
for caller in silent:
    caller.set_inheritable(True)
os.execvp("rank", "rank join put=x get=0:x finalize".split())
END
    ends 0 mpiexec -n 1 "$(python3 -c 'import sys; print(sys.executable)')" stranger.py
    printed '0:x is right'
}

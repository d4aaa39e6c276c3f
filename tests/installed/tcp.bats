#!/usr/bin/env bats
load helpers

setup_file() { build_program ring; }

setup() {
    start_afresh
    ring=$BATS_FILE_TMPDIR/ring
}

teardown() { touch stop; }

@test "tcp carries a job where shared memory is ruled out, and collectives then use none" {
    run -0 mpiexec --explain --mca btl ^sm -n 3 "$ring"
    says '^right$'
    says '^btl: tcp$'
    says '^bcol: p2p$'
}

@test "a list that leaves no interface is refused with the known ones" {
    run ! mpiexec --mca btl self,tcp --mca btl_tcp_if_include nosuch0 -n 2 "$ring"
    says 'btl_tcp_if_include="nosuch0".*leave no interface.* lo'
}

@test "a job listens only on loopback and in its range of ports, and drops strangers undisturbed" {
    mpiexec --mca btl self,tcp --mca btl_tcp_port_min 23400 --mca btl_tcp_port_range 100 -n 2 "$ring" on >log 2>&1 3>&- &
    local job=$! address silent talking
    until [[ -e running ]]; do
        kill -0 $job
        sleep 0.05
    done

    run -0 bash -c "ss -Hltnp | awk '/\"ring\"/ { print \$4 }'"
    ((${#lines[@]} == 2))
    for address in "${lines[@]}"; do
        [[ $address == 127.0.0.1:234?? ]]
        exec {silent}<>"/dev/tcp/127.0.0.1/${address#*:}" {talking}<>"/dev/tcp/127.0.0.1/${address#*:}"
        printf '%024d' 0 >&$talking
        # It gets the challenge, and then the connection ends.
        timeout 10 cat <&$talking >answer
        (($(wc -c <answer) == 16))
    done
    touch stop
    wait $job
    exec {silent}>&-
    [[ $(<log) == right ]]
}

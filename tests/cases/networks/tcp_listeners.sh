#!/bin/bash
# Where btl tcp listens, and what it does with a connection that is not from its job.
# seconds: 280
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_ring.c" ring
ring=$PWD/ring

test_a_list_that_leaves_no_interface_is_refused_with_the_known_ones() {
    refused mpiexec --mca btl self,tcp --mca btl_tcp_if_include nosuch0 -n 2 "$ring"
    says 'btl_tcp_if_include="nosuch0".*leave no interface.* lo'
}

test_a_job_listens_only_on_loopback_and_in_its_range_of_ports_and_drops_other_connections() {
    mpiexec --mca btl self,tcp --mca btl_tcp_port_min 23400 --mca btl_tcp_port_range 100 -n 2 "$ring" on >job.log 2>&1 &
    local job=$! address silent talking
    until [[ -e running ]]; do
        kill -0 $job
        sleep 0.05
    done

    mapfile -t addresses < <(ss -Hltnp | awk '/"ring"/ { print $4 }')
    ((${#addresses[@]} == 2))
    for address in "${addresses[@]}"; do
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
    [[ $(<job.log) == right ]]
}

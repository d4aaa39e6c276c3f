#!/bin/bash
# However jobs connect, no secret is in any packet: neither between their leaders nor within a job that spans hosts.
# Only jobs that connect load OpenSSL, and if one rank lacks it, all ranks of both jobs are told so.
# seconds: 180
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
on_cluster 2
build_with_probe "$HERE/_secrets.c" secrets_job

# together HOSTS:ROLE...: runs a job for each, all at once.
together() {
    local job jobs=()
    for job; do
        timeout 60 mpiexec --host "${job%:*}" ./secrets_job "${job##*:}" &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job" || return; done
}
export -f together

# leak_nothing SECRETS HOSTS:ROLE...
leak_nothing() {
    rm -f secrets ./*_port
    works python3 "$CASES/_tap.py" bash -c 'together "$@"' bash "${@:2}"
    works python3 "$HERE/_find_secrets.py"
    says "^0 of $1 secrets were sent"
}

leak_nothing 5 node1,node2:hub node2,node1:early node2,node1:late
leak_nothing 2 node1,node2:parent
leak_nothing 2 node1:listen node2:dial
works together node1,node2:alone

mkdir broken
touch broken/libcrypto.so.3
lacking=(env LD_LIBRARY_PATH="$PWD/broken" ./secrets_job)
timeout 60 mpiexec -n 2 ./secrets_job try_accept >server.log 2>&1 &
works timeout 60 mpiexec -n 1 ./secrets_job try_connect : -n 1 "${lacking[@]}" try_connect
wait $! || fail "the server failed"
cat server.log >>log
says_times 4 '^rank .*on node1, jobs need OpenSSL 3.*libssl3'
works timeout 60 mpiexec -n 1 "${lacking[@]}" try_spawn
says 'jobs need OpenSSL 3'

#!/bin/bash
# With --encrypt nothing readable crosses the network, nothing altered is accepted, and nothing falls back to
# clear text.
# seconds: 180
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
for name in tell ring untouched stuck; do build "$HERE/_$name.c" $name; done
cc -shared -fPIC "$HERE/_alter.c" -o alter.so
tell=$PWD/tell
ring=$PWD/ring
altering=(env LD_PRELOAD="$PWD/alter.so")
export TESSERA_MCA_btl=self,tcp

# count TEXT: how often it was on the network.
count() { { grep -aoF -- "$1" packets || true; } | wc -l; }

test_a_listener_reads_the_messages_of_a_job_and_its_children_only_without_the_flag() {
    for role in ranks spawn; do
        works python3 "$CASES/_tap.py" mpiexec -n 3 "$tell" $role
        (($(count patient-record-7) > 100000))
        works python3 "$CASES/_tap.py" mpiexec --encrypt -n 3 "$tell" $role
        (($(stat -c %s packets) > 5000000 && $(count patient-rec) == 0))
    done
}

# Each text between two leaders begins with a mark. Loopback shows every packet twice.
test_a_port_carries_only_one_empty_text_each_way_outside_tls() {
    works python3 "$CASES/_tap.py" mpiexec -n 1 "$tell" spawn
    (($(count $'Con\x04') > 12))
    works python3 "$CASES/_tap.py" mpiexec --encrypt -n 1 "$tell" spawn
    (($(LC_ALL=C count $'Con\x84') == 4))
}

test_two_jobs_meet_only_if_both_encrypt_or_neither_does() {
    timeout 20 mpiexec --encrypt -n 1 "$tell" accept &
    works timeout 20 mpiexec --encrypt -n 1 "$tell" connect
    wait $!
    rm port
    timeout 20 mpiexec -n 1 "$tell" accept >server.log 2>&1 &
    refused mpiexec --encrypt -n 1 "$tell" connect
    says 'only this job runs with --encrypt'
    wait $! && fail "the server went on"
    grep -q 'only the other job runs with --encrypt' server.log
}

test_ranks_that_disagree_are_told_so() {
    refused mpiexec -n 1 env TESSERA_MCA_mpi_encrypt=1 "$ring" : -n 1 "$ring"
    says 'only one of the two ranks has mpi_encrypt set'
}

# The bytes are in a record's type, its length and its ciphertext. With a raised length the record never ends, also
# in the handshake.
test_an_altered_stream_ends_the_job() {
    for change in '20 0 1' '20 4 1' '20 3 8' '20 9 128' '1 3 8'; do
        refused mpiexec --encrypt --mca btl_tcp_silence_limit 5 -n 1 "${altering[@]}" ALTER="$change" "$ring" on : \
            -n 1 "$ring" on
        says 'the encrypted stream from rank 0 on .* was altered on its way'
    done
}

test_an_altered_stream_through_a_port_fails_the_call() {
    timeout 20 mpiexec --encrypt -n 1 "${altering[@]}" ALTER='2 9 1' "$tell" accept 2>/dev/null &
    refused mpiexec --encrypt -n 1 "$tell" connect
    says 'the encrypted stream from the other job was altered on its way'
}

test_btls_that_cannot_encrypt_decline_and_shared_memory_stays() {
    works mpiexec --encrypt --explain --mca btl self,ucx,ofi,tcp -n 2 "$ring"
    says '^btl: tcp$'
    says 'ucx.*it cannot encrypt'
    says 'ofi.*it cannot encrypt'
    refused mpiexec --encrypt --mca btl self,ofi -n 2 "$ring"
    says 'btl ofi was asked for, but cannot encrypt'
    works mpiexec --encrypt --explain --mca btl self,sm,tcp -n 2 "$ring"
    says '^btl: sm$'
}

test_openssl_is_loaded_only_with_the_flag_and_a_job_that_lacks_it_does_not_run() {
    works mpiexec -n 2 "$COMMON/untouched" libssl.so.3
    never_says 'is loaded'
    attempt mpiexec --encrypt -n 2 "$COMMON/untouched" libssl.so.3
    says 'is loaded'
    touch libssl.so.3
    refused mpiexec --encrypt -n 2 env LD_LIBRARY_PATH="$PWD" "$ring"
    says 'encryption needs OpenSSL 3.*libssl3'
}

test_a_deadlock_is_still_reported() {
    ends_with 1 mpiexec --encrypt --timeout 30 -n 2 "$COMMON/stuck"
    says deadlock
}

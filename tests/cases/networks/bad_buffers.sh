#!/bin/bash
# A send or a receive whose count reaches beyond its memory ends the job on every network. It does not succeed, and
# its receiver does not get bytes of the next message in place of the missing ones.
# seconds: 90
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_bad_buffer.c" bad_buffer

export UCX_TLS=tcp FI_PROVIDER='tcp;ofi_rxm'

# fails BTL RANK [MESSAGE]
fails() {
    mkdir "$1.$2" && cd "$1.$2"
    refused mpiexec --mca btl "self,$1" -n 2 ../bad_buffer "$2"
    never_says 'succeeded'
    says "${3:-lost rank|SIGSEGV}"
}

# Side by side, since a rank that has lost another waits a while for the launcher's report.
checks=()
fails tcp 0 'cannot send to rank 1: .* cannot be read' &
checks+=($!)
fails tcp 1 'cannot receive from rank 0: .* cannot be written' &
checks+=($!)
for btl in ucx ofi; do
    for rank in 0 1; do
        fails $btl $rank &
        checks+=($!)
    done
done
for check in "${checks[@]}"; do wait "$check"; done

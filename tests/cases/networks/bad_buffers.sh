#!/bin/bash
# A send or a receive whose count reaches beyond its memory ends the job on every network. It does not succeed, and
# its receiver does not get bytes of the next message in place of the missing ones.
# seconds: 90
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_bad_buffer.c" bad_buffer

# fails BTL RANK
fails() {
    refused mpiexec --mca btl "self,$1" -n 2 ./bad_buffer "$2"
    never_says 'succeeded'
}

fails tcp 0
says 'cannot send to rank 1: .* cannot be read'
fails tcp 1
says 'cannot receive from rank 0: .* cannot be written'
export UCX_TLS=tcp FI_PROVIDER='tcp;ofi_rxm'
for btl in ucx ofi; do
    fails $btl 0
    fails $btl 1
done

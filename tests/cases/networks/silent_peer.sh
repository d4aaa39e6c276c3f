#!/bin/bash
# Over TCP, a host that falls silent is noticed within btl_tcp_silence_limit and a little, also with data under
# way or buffers full. A live peer that computes for much longer, with full buffers, is not given up.
# seconds: 90
# shellcheck source=_networks.sh
. "$HERE/_networks.sh"
build "$HERE/_under_way.c" under_way
tessera_info --all >log
says 'btl_tcp_silence_limit.*\b45\b'
export TESSERA_MCA_btl_tcp_silence_limit=3

start computing --host node1,node2 --mca btl_tcp_if_include eth0 ../under_way 11
start sums --host node1,node2 ../under_way sums
start full --host node1,node2 ../under_way 100
for job in sums full; do await $job running; done
sleep 1
lose node1
lose node2
cut=$SECONDS
for job in sums full; do
    ends $job 1
    says 'lost rank . on node.: its host no longer answers'
done
((SECONDS - cut <= 15)) || fail "no end for $((SECONDS - cut)) s"
ends computing 0

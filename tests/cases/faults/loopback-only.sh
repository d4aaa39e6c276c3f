#!/bin/bash
# A job on a single host cannot be reached from the network: although the host has another
# interface, no TCP or UDP socket listens on that address or on all addresses.
# shellcheck source=/dev/null
. "$CASES/_stress.sh"

build traffic
ip link add near type veth peer name far || skip "this kernel makes no veth interfaces"
ip address add 192.0.2.1/24 dev near
ip link set near up
ip link set far up
start 3 mpiexec -n 3 ./traffic endless
ss -Hlntup >sockets || fail "cannot list sockets"
touch stop
finishes 0 $!
printed '3 ranks done'
exposed=$(awk '$5 !~ /^(127\.|\[::1\]|\[::ffff:127\.)/ { print $1, $5, $7 }' sockets)
[[ -z $exposed ]] || fail "listening beyond loopback: $exposed"

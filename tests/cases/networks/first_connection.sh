#!/bin/bash
# The first message between two ranks arrives over TCP although their link is down for five seconds, at either
# end, and however long the sender or the receiver computes between its calls. A link that stays down ends the job.
# seconds: 90
# shellcheck source=_networks.sh
. "$HERE/_networks.sh"
build "$HERE/_first_message.c" first_message
hosts=(--host 'node1:2,node2:2')

# These two use the link that stays up.
undisturbed=("${hosts[@]}" --mca btl_tcp_if_include eth0 --mca btl_tcp_silence_limit 3 ../first_message)
start seldom_sender "${undisturbed[@]}" 3 11
start seldom_receiver "${undisturbed[@]}" 1 10
touch seldom_{sender,receiver}/go

start no_carrier "${hosts[@]}" ../first_message
start no_route --host node2:2,node1:2 ../first_message
start impatient --host node2:2,node1:2 --mca btl_tcp_silence_limit 3 ../first_message
for job in no_carrier no_route impatient; do await $job ready; done
sleep 0.5
ip link set data0 down
touch {no_carrier,no_route,impatient}/go
sleep 5
ip link set data0 up

for job in no_carrier no_route seldom_sender seldom_receiver; do ends $job 0; done
ends impatient 1
says 'lost rank'

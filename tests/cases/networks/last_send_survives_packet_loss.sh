#!/bin/bash
# A send that has completed is delivered on every network, also if its packet is lost and its sender then ends
# its session and exits.
# seconds: 90
# shellcheck source=_networks.sh
. "$HERE/_networks.sh"
build "$HERE/_last_send.c" last_send

btls=(tcp ucx ofi)
for btl in "${btls[@]}"; do
    start "$btl" --host node1,node2 --mca btl "self,$btl" --mca btl_ofi_provider 'udp;ofi_rxd' ../last_send
done
for btl in "${btls[@]}"; do await "$btl" ready; done
lose node2
for btl in "${btls[@]}"; do touch "$btl/losing"; done
sleep 2
stop_losing node2
for btl in "${btls[@]}"; do ends "$btl" 0; done

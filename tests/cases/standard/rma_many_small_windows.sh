#!/bin/bash
# Small windows, too, are refused on all ranks when the host has little memory left.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
needs_namespaces

build "$HERE/_many_small_windows.c" windows
works mpiexec -n 2 ./windows
says '^all made$'

sed -E 's/^(MemAvailable: +)[0-9]+/\116000/; s/^(SwapFree: +)[0-9]+/\10/' /proc/meminfo >meminfo
mount --bind meminfo /proc/meminfo
works mpiexec -n 2 ./windows
says_times 2 '^no memory$'

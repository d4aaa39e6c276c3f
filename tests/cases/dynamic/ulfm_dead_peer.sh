#!/bin/bash
# With fault tolerance on (this project's policy, after the ULFM draft), a send to or a receive from
# a killed rank returns MPIX_ERR_PROC_FAILED, the failed group names it, and the survivors finalize.
# The launcher's status after a tolerated failure is left open, so the survivors' reports decide.
# seconds: 20
set -eu
mpicc "$HERE/_ulfm_dead_peer.c" -o dead_peer
mpiexec --with-ft ulfm -n 3 ./dead_peer > reports || true
diff <(grep '^finished' reports | sort) <(printf 'finished %d\n' 0 2)

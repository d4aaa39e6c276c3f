#!/bin/bash
# With fault tolerance on (this project's policy, after the ULFM draft), a send to or a receive from
# a killed rank returns MPIX_ERR_PROC_FAILED, the failed group names it, and the survivors finalize.
# seconds: 20
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_ulfm_dead_peer.c" dead_peer
works mpiexec --with-ft ulfm -n 3 ./dead_peer
diff <(grep '^finished' log | sort) <(printf 'finished %d\n' 0 2)

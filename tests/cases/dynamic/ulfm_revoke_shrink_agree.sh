#!/bin/bash
# With fault tolerance on (this project's policy, after the ULFM draft), a revoke wakes ranks that
# wait for living peers; agree and shrink still work, with rank 0 dead, and keep the survivors' order.
# The launcher's status after a tolerated failure is left open, so the survivors' reports decide.
# seconds: 20
set -eu
mpicc "$HERE/_ulfm_revoke_shrink_agree.c" -o recover
mpiexec --with-ft ulfm -n 4 ./recover > reports || true
diff <(grep '^finished' reports | sort) <(printf 'finished %d\n' 1 2 3)

#!/bin/bash
# With fault tolerance on (this project's policy, after the ULFM draft), a revoke wakes ranks that
# wait for living peers; agree and shrink still work, with rank 0 dead, and keep the survivors' order.
# seconds: 20
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_ulfm_revoke_shrink_agree.c" recover
works mpiexec --with-ft ulfm -n 4 ./recover
diff <(grep '^finished' log | sort) <(printf 'finished %d\n' 1 2 3)

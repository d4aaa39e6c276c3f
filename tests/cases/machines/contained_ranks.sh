#!/bin/bash
# Under other launchers, ranks in containers of their own still share memory, or are told what to do.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
# shellcheck source=_launchers.sh
. "$HERE/_launchers.sh"
needs_namespaces
build "$HERE/_life.c" life
export TESSERA_MCA_mpi_explain=1
own_pids=(unshare --pid --fork --mount-proc)

right_on 3 by_pmi1 -n 3 "${own_pids[@]}" ./life undumpable
says '^btl:.* sm'
right_on 3 by_pmi1 -n 3 unshare --net ./life
says '^btl:.* sm'
ends_with 1 by_pmi1 -n 3 "${own_pids[@]}" --net ./life
says 'cannot reach that rank.s shared memory.*pmi_base_separate_hosts=1'

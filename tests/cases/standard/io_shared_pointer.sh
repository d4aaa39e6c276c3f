#!/bin/bash
# Ranks that cannot reach each other's memory share a pointer too, and a crash leaves nothing beside the data.
# shellcheck source=/dev/null
. "$CASES/_helpers.sh"
needs_namespaces
build "$HERE/_io_job.c" io_job
mkdir files
apart=(unshare --pid --fork --mount-proc)

works mpiexec -n 3 "${apart[@]}" ./io_job files/data shared 3000
says_times 3 ': 0 wrong, no error'
[[ -z $(ls -A files) ]] || fail "left behind: $(ls -A files)"

refused mpiexec -n 3 "${apart[@]}" ./io_job files/data crash 1
[[ $(ls -A files) == data ]] || fail "left behind: $(ls -A files)"

#!/bin/bash
# The MPI programs that a rank's script runs in turn leave no shared memory behind, also once there have been so
# many that their places in the job's memory repeat.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

cat >script <<'END'
descriptor=$(echo "$TESSERA_LAUNCH" | cut -d: -f2)
for round in $(seq 270); do
    ./job >/dev/null || exit
    case $PMI_RANK:$round in 0:3 | 0:269) stat -L -c %b "/proc/self/fd/$descriptor" ;; esac
done
END
works mpiexec -n 2 sh script
{ read -r early && read -r late; } <log
((late < 4 * early)) || fail "the job's memory has grown from $early blocks to $late"

#!/bin/bash
# Spawning and names work through PMI-1, PMI-2 and PMIx. A missing program is MPI_ERR_SPAWN there too.
# seconds: 200
# shellcheck source=_family.sh
. "$HERE/_family.sh"
# shellcheck source=../machines/_launchers.sh
. "$CASES/machines/_launchers.sh"

for launch in by_pmi1 by_pmi2 by_pmix; do
    works $launch -n 2 ./family commands
    works $launch -n 2 ./family names
    works $launch -n 1 ./family fail ./missing part
    says '"./missing": not found'
done

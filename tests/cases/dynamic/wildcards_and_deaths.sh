#!/bin/bash
# A death interrupts receives from any source until it is acknowledged, and leaves them pending. What the dead
# rank had sent still arrives. Intercommunicators agree and shrink, and a revoked world can be finalized.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_wildcards_and_deaths.c" wildcards
for btl in sm tcp; do
    works mpiexec --with-ft ulfm --mca btl self,$btl -n 3 ./wildcards
    says '^finished 0$'
    says '^finished 1$'
done

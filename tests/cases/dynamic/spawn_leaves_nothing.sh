#!/bin/bash
# Rounds of spawn and disconnect leave descriptors, mappings, processes and memory flat, in the parent and in
# mpiexec. ROUNDS=1000 is the long form.
# seconds: 300
# shellcheck source=_family.sh
. "$HERE/_family.sh"

works mpiexec -n 1 ./family soak "${ROUNDS:-60}"
says '^done$'
cat log

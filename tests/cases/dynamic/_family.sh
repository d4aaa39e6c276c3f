# shellcheck shell=bash
# Builds ./family from _family.c.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
mpicc "$HERE/_family.c" -o family

finishes() { works timeout 60 "$@"; says '^done$'; }

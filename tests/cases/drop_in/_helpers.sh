# shellcheck shell=bash
# Builds _which.c for each of the other MPIs, as ./openmpi and ./mpich.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

families=(openmpi mpich)
for family in "${families[@]}"; do "mpicc.$family" "$HERE/_which.c" -o "$family"; done

on_tessera() { local size=$1; shift; works "$@"; says "^Tessera on $size\$"; }

# library_of FAMILY: the path of that MPI's own library.
library_of() { ldd "./$1" | awk '/libmpi/ { print $3 }'; }

# shellcheck shell=bash
# For the cases about other launchers, after _helpers.sh.

# Commands that take "-n RANKS PROGRAM".
by_pmi1() { timeout 20 mpiexec.mpich "$@"; }
by_pmi2() { MPIR_CVAR_PMI_VERSION=2 by_pmi1 "$@"; }
by_port() { by_pmi1 -pmi-port "$@"; }
# It keeps a job's data in a folder that is named after its pid, which the launcher of another case may have too,
# in that case's pid namespace.
by_pmix() { TMPDIR=$PWD timeout 20 mpiexec.openmpi --allow-run-as-root --oversubscribe --bind-to none "$@"; }

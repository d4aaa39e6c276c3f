# shellcheck shell=bash
# For the cases that need real kernels. "./dev guests" runs them one at a time, and "./dev guests long" adds those
# whose names begin with "long_".
# shellcheck source=../_helpers.sh
source "$CASES/_helpers.sh"

# in_guests [OPTION...] N COMMAND...: the command works on the first of N guests, which see the installation, the
# cases and the working directory. tests/cluster/guests lists the options.
in_guests() { works "$CASES/../cluster/guests" --share "$PREFIX" --share "$CASES" "$@"; }

# shellcheck shell=bash
# For cases that run on the stand-in for libcuda.so.1.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
needs_build_tree

with_driver() { LD_LIBRARY_PATH=$BUILD/tests/gpu/driver "$@"; }

# shellcheck shell=bash
# For shell cases: ./job is built from _job.c, and each command's output is kept in ./log.
set -euo pipefail
export HOME=$PWD

fail() { echo "$*"; tail -n 8 log 2>/dev/null; exit 1; }
build() { mpicc "$1" -o "$2" -lm; }
says() { grep -Eq -- "$1" log || fail "expected in the output: $1"; }
never_says() { ! grep -Eq -- "$1" log || fail "not expected in the output: $1"; }
works() { "$@" >log 2>&1 || fail "failed: $*"; }
right_on() { local size=$1; shift; works "$@"; says "^right on $size\$"; }

# The command ends by itself, with an error.
refused() {
    local began=$SECONDS
    ! timeout 20 "$@" >log 2>&1 || fail "status 0 from: $*"
    ((SECONDS - began < 20)) || fail "no end in 20 s: $*"
}

# Starts the case again on the first host of a test cluster: on_cluster [--slurm] HOSTS
on_cluster() { [[ $(hostname) == node1 ]] || exec "$CASES/../cluster/cluster" "$@" bash "$0"; }

build "$CASES/_job.c" job

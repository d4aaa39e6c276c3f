# shellcheck shell=bash
# For shell cases: ./job is built from _job.c, and each command's output is kept in ./log.
set -euo pipefail
export HOME=$PWD
# shellcheck source=_needs.sh
. "$CASES/_needs.sh"

fail() { echo "$*"; tail -n 8 log 2>/dev/null; exit 1; }
build() { mpicc "$1" -o "$2" -lm; }
says() { grep -Eq -- "$1" log || fail "expected in the output: $1"; }
says_times() { [[ $(grep -Ec -- "$2" log) == "$1" ]] || fail "expected on $1 of the output's lines: $2"; }
says_once() { says_times 1 "$1"; }
# It compares the count, which grep does not print if the log is missing or the pattern is bad.
never_says() { [[ $(grep -Ec -- "$1" log) == 0 ]] || fail "not expected in the output: $1"; }
every_line_matches() { says "$1"; ! grep -Ev -- "$1" log || fail "these lines do not match: $1"; }
works() { "$@" >log 2>&1 || fail "failed: $*"; }
right_on() { local size=$1; shift; works "$@"; says "^right on $size\$"; }

# attempt COMMAND...: leaves its status in $status.
attempt() {
    status=0
    "$@" >log 2>&1 || status=$?
}

# ends_with STATUS COMMAND...
ends_with() {
    local status
    attempt "${@:2}"
    ((status == $1)) || fail "status $status and not $1 from: ${*:2}"
}

# The command ends by itself, with an error.
refused() {
    local began=$SECONDS
    ! timeout 20 "$@" >log 2>&1 || fail "status 0 from: $*"
    ((SECONDS - began < 20)) || fail "no end in 20 s: $*"
}

# all_are_in LIST FILE [GREP_OPTION]: the list is not empty, and each of its lines is a line of the file.
all_are_in() {
    [[ -s $1 ]] || fail "found no $1"
    ends_with 1 grep -vxF "${@:3}" -f "$2" "$1"
}

# stand_in NAME COMMANDS: makes the script bin/NAME, to take the place of that program.
stand_in() {
    mkdir -p bin
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

# build_with_probe SOURCE PROGRAM: links the program to the plugin of machines/_probe.c, which gives it the services
# of job.h, and puts that plugin on the component path.
build_with_probe() {
    mpicc -shared -fPIC "$CASES/machines/_probe.c" -o mca_btl_probe.so
    mpicc "$1" "$PWD/mca_btl_probe.so" -o "$2" -lm
    export TESSERA_MCA_mca_base_component_path=$PWD
}

# use_own_copy FOLDER: for cases that change the installation. The copy becomes $PREFIX.
use_own_copy() {
    cp -a "$PREFIX" "$PWD/$1"
    export PREFIX=$PWD/$1 PATH=$PWD/$1/bin:$PATH
}

# install_project SOURCE SITE: builds a CMake project against the installation in SITE.build, and installs it in SITE.
install_project() {
    works cmake -S "$1" -B "$2.build" -G Ninja -DTessera_ROOT="$PREFIX"
    works cmake --build "$2.build"
    works cmake --install "$2.build" --prefix "$PWD/$2"
}

# Starts the case again on the first host of a test cluster: on_cluster [--slurm] HOSTS
on_cluster() { [[ $(hostname) == node1 ]] || exec "$CASES/../cluster/cluster" "$@" bash "$0"; }

build "$CASES/_job.c" job

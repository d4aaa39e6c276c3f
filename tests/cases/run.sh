#!/bin/bash
# run.sh PREFIX CASE [PATTERN]: runs one case on the installation at PREFIX. Exits with 77 if the case cannot run
# here; with NO_SKIPS set, as in CI, that is a failure.
#
# A case is one file that exits with 0 where the MPI behaves rightly. Its opening comment says what is right,
# and may allow "seconds: N" for each command. Files whose names begin with "_" are parts of other cases.
#   NAME.c    is built with mpicc, and run once for each number after "ranks:".
#   NAME.f90  and NAME.f likewise, with mpifort.
#   NAME.sh   is run in an empty folder with the installation first on PATH, and with $PREFIX, $HERE (its
#             own folder), $CASES (this one) and $SOURCE (the project's) set. Under ctest, $BUILD is the build tree.
#             Rules that share costly preparation are functions test_* of one case. The file's top level runs once,
#             in the folder $COMMON; then "setup", if there is one, and each test that matches PATTERN run in an
#             empty folder. "seconds: N" is then for all of them together.
# With BUILT_FOR=openmpi or mpich, programs are built with Debian's wrappers for that MPI.
set -euo pipefail

file=$(realpath "$2")
PREFIX=$(realpath "$1")
HERE=$(dirname "$file")
CASES=$(dirname "$(realpath "$0")")
SOURCE=$(realpath "$CASES/../..")
export PREFIX HERE CASES SOURCE PATH=$PREFIX/bin:$PATH:/usr/sbin:/sbin ISOLATED=no

for tool in unshare mount ip ss ps taskset; do
    command -v $tool >/dev/null || { echo "the cases need the program $tool"; exit 1; }
done

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

if [[ -n ${BUILT_FOR:-} ]]; then
    mkdir .wrappers
    for wrapper in mpicc mpifort; do
        printf '#!/bin/sh\nexec %s "$@"\n' "$wrapper.$BUILT_FOR" >.wrappers/$wrapper
    done
    chmod +x .wrappers/*
    PATH=$folder/.wrappers:$PATH
fi

# Namespaces give a case a network of only loopback and mounts of its own, and end what it leaves running.
# Those who are not root make them inside a user namespace.
isolation=()
for as_root in '' --map-root-user; do
    attempt=(unshare ${as_root:+"$as_root"} --net --pid --mount-proc --kill-child
        sh -c 'ip link set lo up && "$@"; exit $?' sh)
    if "${attempt[@]}" mount -t tmpfs tmpfs /dev/shm 2>/dev/null; then
        isolation=("${attempt[@]}")
        ISOLATED=yes
        break
    fi
done

# setting NAME DEFAULT: the numbers after "NAME:" in the case.
setting() { grep -m 1 -oP "\\b$1: \\K[0-9]+( [0-9]+)*" "$file" || echo "$2"; }

run() {
    local status=0
    timeout --verbose --signal KILL "$(setting seconds 30)" "${isolation[@]}" "$@" </dev/null || status=$?
    if ((status == 77)) && [[ -n ${NO_SKIPS:-} ]]; then
        echo "no case may be skipped while NO_SKIPS is set"
        return 1
    fi
    ((status == 0 || status == 77)) || echo "status $status from: $*"
    return $status
}

if [[ $file == *.sh ]] && grep -q '^test_' "$file"; then
    run bash "$CASES/_each_test.sh" "$file" "${3:-}"
elif [[ $file == *.sh ]]; then
    run bash "$file"
else
    [[ $file == *.c ]] && compiler=mpicc || compiler=mpifort
    run $compiler -O1 -pthread "$file" -o case -lm
    for ranks in $(setting ranks 1); do run mpiexec -n "$ranks" ./case; done
fi

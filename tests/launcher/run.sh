#!/bin/bash
# Usage: run.sh PREFIX SCRIPTED_RANK FILE NAME
# Runs the function test_NAME of FILE in an empty folder, with mpiexec and "rank" on PATH.
set -eu

fail() {
    echo "$*"
    tail -n 20 out err
    exit 1
}

# exits STATUS COMMAND...: the command's output goes to the files out and err.
exits() {
    local wanted=$1 status=0
    shift
    timeout --foreground -k 1 60 "$@" >out 2>err || status=$?
    [[ $status == "$wanted" ]] || fail "status $status, not $wanted, from: $*"
}

# printed LINE...: exactly these, in any order.
printed() { [[ $(sort out) == "$(printf '%s\n' "$@" | sort)" ]] || fail "expected the lines: $*"; }
said() { grep -Eq -- "$1" err || fail "expected a message like: $1"; }
quiet() { [[ ! -s err ]] || fail "expected no message"; }

eventually() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || fail "never came true: $*"
        sleep 0.02
    done
}

has_lines() { [[ -e $2 && $(wc -l <"$2") == "$1" ]]; }
is_gone() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }

# The processes that wrote their ids to the file pids are gone.
none_left() {
    local pid
    [[ -s pids ]] || fail "no process recorded itself"
    while read -r pid; do eventually is_gone "$pid"; done <pids
}

# start COUNT COMMAND...: runs it in the background, until COUNT processes have written to the file pids.
start() {
    local count=$1
    shift
    rm -f pids
    "$@" >out 2>err &
    job=$!
    eventually has_lines "$count" pids
}

job_exits() {
    local status=0
    wait "$job" || status=$?
    job=
    [[ $status == "$1" ]] || fail "status $status, not $1"
}

clean_up() {
    [[ -z $job ]] || kill -KILL "$job"
    rm -rf "$folder"
}

# shellcheck source=/dev/null
. "$(dirname "$0")/$3"
job=
folder=$(mktemp -d)
trap clean_up EXIT
cd "$folder"
mkdir bin
ln -s "$2" bin/rank
touch out err
ulimit -c 0
export PATH=$1/bin:$folder/bin:$PATH HOME=$folder TESSERA_MCA_mca_base_component_path=$1/lib/tessera
"test_$4" </dev/null

# shellcheck shell=bash
# For the launcher and fault cases. Reading it gives the case an empty /dev/shm and TMPDIR of its own.
set -u
# shellcheck source=_needs.sh
. "$CASES/_needs.sh"

fail() { echo "$*" >&2; exit 1; }

# It mounts and counts processes, which is safe only in the namespaces that run.sh makes.
needs_namespaces

# build NAME...: makes ./NAME from the part _NAME.c, which is the folder's own or common to all.
build() {
    local name source
    for name; do
        source=$HERE/_$name.c
        [[ -e $source ]] || source=$CASES/_$name.c
        mpicc -O1 "$source" -o "$name" || fail "cannot build $name"
    done
}

# What the last job said, shortened for a failure message.
said() { cat err out | tr -d '\0' | grep -v '^[-= ]*$' | tr -s ' \n' ' ' | head -c 300; }

# check_status WANTED ACTUAL WHAT: WANTED is a number or "nonzero".
check_status() {
    [[ $2 == "$1" || ($1 == nonzero && $2 != 0) ]] || fail "$3: status $2, not $1: $(said)"
}

# ends STATUS COMMAND...: the command ends with STATUS within $LIMIT seconds. It writes to out and err.
ends() {
    local wanted=$1 limit=${LIMIT:-20} began=$SECONDS status=0
    shift
    timeout --foreground -k 2 "$limit" "$@" >out 2>err || status=$?
    ((SECONDS - began < limit)) || fail "$*: no end in $limit s: $(said)"
    check_status "$wanted" "$status" "$*"
}

# printed LINE...: the last job's standard output is exactly these lines, in any order.
printed() {
    [[ $(sort out) == "$(printf '%s\n' "$@" | sort)" ]] || fail "wanted the lines '$*', got: $(said)"
}

# mentions PATTERN: the last job's output matches the extended pattern, in either letter case.
mentions() { grep -aqiE -- "$1" err out || fail "no message matches '$1': $(said)"; }
names_rank() { mentions "rank[ :=]*$1\\b"; }
quiet() { [[ ! -s err ]] || fail "unwanted messages: $(said)"; }

# eventually SECONDS COMMAND...: tries the command until it succeeds or the time is up.
eventually() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.05
    done
}

alive() {
    local stat
    read -r stat 2>/dev/null <"/proc/$1/stat" && [[ $stat != *") Z "* ]]
}
gone() { ! alive "$1"; }
started_or_gone() { gone "$2" || [[ $(find . -maxdepth 1 -name 'pid.*' -size +0 | wc -l) == "$1" ]]; }

# start RANKS COMMAND...: starts a job in the background and waits until each rank has written
# a file pid.*. The launcher's process id is then $!.
start() {
    local ranks=$1
    shift
    rm -f pid.*
    env --default-signal=INT,QUIT "$@" >out 2>err &
    eventually 20 started_or_gone "$ranks" $! || fail "$*: the ranks did not start: $(said)"
    alive $! || fail "$*: ended too early: $(said)"
}

# finishes STATUS PID: the background job ends with STATUS within $LIMIT seconds.
finishes() {
    eventually "${LIMIT:-10}" gone "$2" || fail "mpiexec is still running: $(said)"
    local status=0
    wait "$2" || status=$?
    check_status "$1" $status mpiexec
}

# Every process of the namespace that was not there when the case began belongs to a job.
note_old_processes() { printf -v old_processes ' %s ' /proc/[0-9]*; }
only_old_processes() {
    local entry
    survivors=
    for entry in /proc/[0-9]*; do
        if [[ $old_processes != *" $entry "* ]] && alive "${entry#/proc/}"; then survivors+=,${entry#/proc/}; fi
    done
    [[ -z $survivors ]]
}
no_process_left() {
    eventually 8 only_old_processes || fail "$1: processes left: $(ps -o comm= -p "${survivors#,}" | xargs)"
}
no_file_left() {
    local left
    left=$(find /dev/shm "$TMPDIR" -mindepth 1 -maxdepth 1 -printf '%f ')
    [[ -z $left ]] || fail "$1: files left: ${left:0:200}"
}

# Prints the highest number of a CPU that the case may use.
last_allowed_cpu() { taskset -cp $$ | grep -oE '[0-9]+$'; }

# Puts an ssh and an rsh first on PATH that only refuse, and record the attempt in a file.
forbid_remote_shells() {
    mkdir stubs
    printf '#!/bin/sh\necho "$*" >>"%s/remote-shell-used"\nexit 255\n' "$PWD" | tee stubs/rsh >stubs/ssh
    chmod +x stubs/*
    PATH=$PWD/stubs:$PATH
}

export TMPDIR=$PWD/tmp
mkdir "$TMPDIR"
mount -t tmpfs -o size=2g tmpfs /dev/shm || fail "cannot mount a private /dev/shm"
mount -t tmpfs -o size=2g tmpfs "$TMPDIR" || fail "cannot mount a private TMPDIR"
ulimit -c 0
touch out err
note_old_processes

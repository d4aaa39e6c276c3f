# shellcheck shell=bash
# For the cases that drive mpiexec with "rank", the program of _scripted_rank.cpp.
# shellcheck source=../_stress.sh
. "$CASES/_stress.sh"
needs_build_tree
LIMIT=60
export TESSERA_MCA_mca_base_component_path=$PREFIX/lib/tessera

setup() {
    mkdir bin
    ln -s "$BUILD/tests/scripted_rank" bin/rank
    PATH=$PWD/bin:$PATH
    touch out err
    note_old_processes
}

# complains PATTERN: the last job's standard error matches the extended pattern.
complains() { grep -Eq -- "$1" err || fail "no message matches '$1': $(said)"; }

# has_lines COUNT FILE
has_lines() { [[ -e $2 && $(wc -l <"$2") == "$1" ]]; }

# shellcheck shell=bash
# How a case says that it cannot run here.
skip() { echo "skipped: $*"; exit 77; }
needs_namespaces() { [[ $ISOLATED == yes ]] || skip "this case needs namespaces of its own, which unshare could not make"; }
needs_build_tree() { [[ -n ${BUILD:-} ]] || skip "this case needs BUILD to name the build tree, as ctest does"; }
needs_programs() {
    local program
    for program; do command -v "$program" >/dev/null || skip "this case needs the program $program"; done
}

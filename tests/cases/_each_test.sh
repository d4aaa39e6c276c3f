#!/bin/bash
# _each_test.sh CASE [PATTERN]: reads the case, then runs each of its functions test_* whose name matches, in a
# subshell and a folder of its own. Any failed command fails that test.
unset "${!TESSERA_MCA_@}" "${!OMPI_@}" "${!MPICH_@}"
export COMMON=$PWD
mapfile -t tests < <(grep -oP '^test_\w+(?=\(\))' "$1" | grep -E -- "${2:-}")
((${#tests[@]} > 0)) || { echo "no test matches \"${2:-}\""; exit 1; }

setup() { :; }
# shellcheck source=/dev/null
. "$1"

set +e
verdict=0
for number in "${!tests[@]}"; do
    began=$SECONDS
    (
        set -eE +o pipefail
        trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
        mkdir "$COMMON/test$number"
        cd "$COMMON/test$number"
        export HOME=$PWD
        setup
        "${tests[number]}"
    ) >"$COMMON/output" 2>&1
    case $? in
        0) echo "passed in $((SECONDS - began)) s: ${tests[number]}" && continue ;;
        77) echo "SKIPPED: ${tests[number]}" && verdict=$((verdict == 0 ? 77 : verdict)) ;;
        *) echo "FAILED: ${tests[number]}" && verdict=1 ;;
    esac
    tail -n 40 "$COMMON/output"
done
exit $verdict

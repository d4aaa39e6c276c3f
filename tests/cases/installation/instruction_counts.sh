#!/bin/bash
# Short calls take no more instructions than bench/instructions has recorded.
# seconds: 280
# shellcheck source=../_needs.sh
. "$CASES/_needs.sh"
[[ ${RECORDED_BUILD:-} == yes ]] || skip "the counts hold only for a Release build with GCC 12 on x86-64"
"$SOURCE/bench/instructions" "$PREFIX"

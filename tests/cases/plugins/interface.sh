#!/bin/bash
# The plugin interface keeps its layout, passes over plugins of version 1, and names those that break a rule.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

contracts() { find "$PREFIX/include/tessera" -maxdepth 1 -name '*.h' ! -name launch.h; }

test_every_field_lies_where_it_did() {
    contracts | sed 's|.*/|#include <tessera/|; s|$|>|' >layouts.c
    grep -v '^#' "$HERE/_layouts.txt" | xargs -n 1 | awk -F: '
        NF == 1 { type = "struct " $1 }
        NF == 2 { figure = $1 == "sizeof" ? "sizeof(" type ")" : "offsetof(" type ", " $1 ")"
                  printf "_Static_assert(%s == %s, \"%s has changed\");\n", figure, $2, figure }' >>layouts.c
    works gcc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I"$PREFIX/include" layouts.c
}

test_every_struct_has_its_layout_recorded() {
    contracts | xargs -d '\n' grep -ohP '^(typedef )?struct \K\w+(?= \{)' | sort >declared
    diff declared <(grep -o '^tessera_[a-z_]*' "$HERE/_layouts.txt" | sort)
}

# careless FLAG...: builds the coll component, which then comes first.
careless() {
    gcc -shared -fPIC -I"$PREFIX/include" "$HERE/_careless_coll.c" "$@" -o mca_coll_careless.so
    export TESSERA_MCA_mca_base_component_path=$PWD
}

test_a_plugin_of_version_1_is_named_and_passed_over() {
    careless -DVERSION=1
    works mpiexec -n 2 "$COMMON/job"
    says_once 'passing over .*/mca_coll_careless.so: .*version 1 .*rebuild it'
}

test_a_coll_that_breaks_a_rule_is_named() {
    for fault in 'NO_QUERY:has a table that lacks' 'NO_DESTROY:gives a module that lacks' \
        'BAD_RESULT:returns neither an error class' 'EMPTY_TASK:gives a task that lacks'; do
        careless -DFAULT="${fault%%:*}"
        refused mpiexec -n 2 "$COMMON/job"
        says "coll careless ${fault#*:}.*--mca coll \^careless"
    done
}

#!/bin/bash
# How a framework finds, orders, loads and opens its plugins. _open_framework.cpp plays the framework "demo".
# seconds: 280
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
needs_build_tree
open_framework=$BUILD/tests/open_framework

setup() {
    mkdir plugins
    export TESSERA_MCA_mca_base_component_path=$PWD/plugins:$PREFIX/lib/tessera
}

# compile NAME [FLAG...]
compile() {
    cc -shared -fPIC -Wl,--build-id -I"$PREFIX/include" "-DNAME=\"$1\"" "${@:2}" \
        "$HERE/_demo_plugins/demo.c" -o "plugins/mca_demo_$1.so"
}

plugin() {
    compile "$@"
    "$PREFIX/libexec/tessera/write_manifest" "plugins/mca_demo_$1".{so,manifest}
}

test_priority_decides_the_order_and_a_lists_order_does_not() {
    plugin low -DPRIORITY=1
    plugin high -DPRIORITY=2
    works env TESSERA_MCA_demo=low,high "$open_framework"
    says '^order: high low$'
    says '^  low: outranked'
    works env TESSERA_MCA_demo_low_priority=1k "$open_framework"
    says '^order: low high$'
}

test_a_component_is_loaded_once_and_opened_and_closed_with_each_session() {
    plugin one
    works "$open_framework"
    [[ $(grep ' one$' log | cut -d' ' -f1 | xargs) == 'loaded opened order: closed opened order: closed demo:' ]]
}

test_a_plugin_that_is_excluded_or_not_needed_is_not_loaded() {
    plugin shunned
    plugin net '-DNEEDED_WHEN="remote_peers"'
    works env TESSERA_MCA_demo=^shunned,nosuch TESSERA_MCA_demo_net_radix=8 "$open_framework"
    never_says '^loaded'
    says '^  shunned: excluded by demo = \^shunned'
    says '^  net: not needed'
}

test_each_kind_of_condition_or_a_request_by_name_loads_a_plugin() {
    plugin rare '-DNEEDED_WHEN="environment:RARE or path:marker or parameter:demo_force or remote_peers"'
    for setting in RARE=1 TESSERA_MCA_demo_force=yes TESSERA_MCA_demo=rare; do
        works env "$setting" "$open_framework"
        says '^order: rare$'
    done
    works "$open_framework" remote
    says '^order: rare$'
    touch marker
    works "$open_framework"
    says '^order: rare$'
}

test_a_stale_manifest_does_not_describe_the_file_that_replaced_its_plugin() {
    plugin one '-DNEEDED_WHEN="requested"'
    compile one
    works "$open_framework"
    says '^order: one$'
}

test_a_manifest_without_its_plugin_is_ignored() {
    plugin kept
    plugin gone
    rm plugins/mca_demo_gone.so
    ends_with 1 env TESSERA_MCA_demo=gone "$open_framework"
    says 'no such demo component.*Installed: kept$'
}

test_a_broken_plugin_is_named_once_and_passed_over_unless_it_was_asked_for() {
    plugin good
    plugin cut
    truncate -s 3000 plugins/mca_demo_cut.so
    echo words >plugins/mca_demo_text.so
    echo 'int unrelated;' | cc -shared -xc - -o plugins/mca_demo_empty.so
    cp plugins/mca_demo_{good,renamed}.so
    mkdir plugins/mca_demo_folder.so
    mkfifo plugins/mca_demo_pipe.so
    compile unlinked -DCALL_MISSING_FUNCTION
    compile newer -DVERSION=99
    plugin later -DINTERFACE_VERSION=2
    works "$open_framework"
    says '^order: good$'
    for fault in 'cut.*truncated' 'text.*not a shared' 'empty.*lacks tessera_component_entry' 'folder.*not a shared' \
        'pipe.*not a shared' 'renamed.*must be named' 'unlinked.*missing_function' \
        'newer.*version 99' 'later.*version 2 of the demo'; do
        says_once "^tessera: passing over .*/mca_demo_$fault"
    done
    never_says 'boost|dlerror|Bad file'
    ends_with 1 env TESSERA_MCA_demo=good,empty "$open_framework"
    says 'mca_demo_empty.so'
}

test_the_first_sound_file_of_a_name_along_the_path_wins() {
    plugin one -DPRIORITY=1
    mv plugins later
    mkdir plugins
    plugin one -DPRIORITY=2
    local path=TESSERA_MCA_mca_base_component_path=$PWD/plugins:$PWD/later
    works env "$path" tessera_info --param demo one
    says 'demo_one_priority = 2'
    echo words >plugins/mca_demo_one.so
    works env "$path" tessera_info --param demo one
    says 'demo_one_priority = 1'
}

test_a_component_that_declines_is_explained_and_is_not_closed() {
    plugin one
    works env TESSERA_MCA_demo_one_radix=13 "$open_framework"
    says '^  one: declined: unlucky radix$'
    never_says '^closed'
}

test_a_bad_value_is_refused_even_for_a_component_that_stays_unloaded() {
    plugin one '-DNEEDED_WHEN="requested"'
    ends_with 1 env TESSERA_MCA_demo_one_radix=1 "$open_framework"
    says 'demo_one_radix.*from 2 to 4096'
    never_says '^loaded'
}

test_a_framework_sees_steering_values_and_its_verbosity_governs_output() {
    plugin one
    works env TESSERA_MCA_demo_one_radix=2k TESSERA_MCA_demo_base_verbose=4 "$open_framework"
    says '^steering demo_one_radix=2048$'
    never_says verbosely
    works env TESSERA_MCA_demo_base_verbose=5 "$open_framework"
    says 'demo/one: opening verbosely'
}

test_another_project_builds_a_plugin_that_exports_only_its_entry_and_gets_its_parameters() {
    cmake -S "$HERE/_demo_plugins" -B "their build" -G Ninja -DTessera_ROOT="$PREFIX"
    cmake --build "their build"
    cmake --install "their build" --prefix site
    [[ -s site/lib/tessera/mca_demo_stranger.manifest ]]
    [[ $(nm -D --defined-only --format=just-symbols site/lib/tessera/*.so) == tessera_component_entry ]]
    works env TESSERA_MCA_mca_base_component_path=site/lib/tessera TESSERA_MCA_demo_stranger_{limit=1m,shape=ring,eager=on,label=x} "$open_framework"
    says_once 'demo/stranger: demo_stranger_limit=1048576 shape=0 eager=1 label=x$'
}

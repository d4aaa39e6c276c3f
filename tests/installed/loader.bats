#!/usr/bin/env bats
load helpers

setup() {
    start_afresh
    mkdir plugins
    export TESSERA_MCA_mca_base_component_path=$PWD/plugins:$PREFIX/lib/tessera
}

# compile NAME [FLAG...]
compile() {
    cc -shared -fPIC -Wl,--build-id -I"$PREFIX/include" "-DNAME=\"$1\"" "${@:2}" \
        "$BATS_TEST_DIRNAME/plugins/demo.c" -o "plugins/mca_demo_$1.so"
}

plugin() {
    compile "$@"
    "$PREFIX/libexec/tessera/write_manifest" "plugins/mca_demo_$1".{so,manifest}
}

@test "priority decides the order, and a list's order does not" {
    plugin low -DPRIORITY=1
    plugin high -DPRIORITY=2
    run -0 env TESSERA_MCA_demo=low,high "$OPEN_FRAMEWORK"
    says '^order: high low$'
    says '^  low: outranked'
    run -0 env TESSERA_MCA_demo_low_priority=1k "$OPEN_FRAMEWORK"
    says '^order: low high$'
}

@test "a component is loaded once, and opened and closed with each session" {
    plugin one
    run -0 "$OPEN_FRAMEWORK"
    [[ $(grep ' one$' <<<"$output" | cut -d' ' -f1 | xargs) == 'loaded opened order: closed opened order: closed demo:' ]]
}

@test "a plugin that is excluded or not needed is not loaded" {
    plugin shunned
    plugin net '-DNEEDED_WHEN="remote_peers"'
    run -0 env TESSERA_MCA_demo=^shunned,nosuch TESSERA_MCA_demo_net_radix=8 "$OPEN_FRAMEWORK"
    never_says '^loaded'
    says '^  shunned: excluded by demo = \^shunned'
    says '^  net: not needed'
}

@test "each kind of condition, or a request by name, loads a plugin" {
    plugin rare '-DNEEDED_WHEN="environment:RARE or path:marker or parameter:demo_force or remote_peers"'
    for setting in RARE=1 TESSERA_MCA_demo_force=yes TESSERA_MCA_demo=rare; do
        run -0 env "$setting" "$OPEN_FRAMEWORK"
        says '^order: rare$'
    done
    run -0 "$OPEN_FRAMEWORK" remote
    says '^order: rare$'
    touch marker
    run -0 "$OPEN_FRAMEWORK"
    says '^order: rare$'
}

@test "a stale manifest does not describe the file that replaced its plugin" {
    plugin one '-DNEEDED_WHEN="requested"'
    compile one
    run -0 "$OPEN_FRAMEWORK"
    says '^order: one$'
}

@test "a manifest without its plugin is ignored" {
    plugin kept
    plugin gone
    rm plugins/mca_demo_gone.so
    run -1 env TESSERA_MCA_demo=gone "$OPEN_FRAMEWORK"
    says 'no such demo component.*Installed: kept$'
}

@test "a broken plugin is named once and passed over, unless it was asked for" {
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
    run -0 "$OPEN_FRAMEWORK"
    says '^order: good$'
    for fault in 'cut.*truncated' 'text.*not a shared' 'empty.*lacks tessera_component_entry' 'folder.*not a shared' \
        'pipe.*not a shared' 'renamed.*must be named' 'unlinked.*missing_function' \
        'newer.*version 99' 'later.*version 2 of the demo'; do
        says_once "^tessera: passing over .*/mca_demo_$fault"
    done
    never_says 'boost|dlerror|Bad file'
    run -1 env TESSERA_MCA_demo=good,empty "$OPEN_FRAMEWORK"
    says 'mca_demo_empty.so'
}

@test "the first sound file of a name along the path wins" {
    plugin one -DPRIORITY=1
    mv plugins later
    mkdir plugins
    plugin one -DPRIORITY=2
    local path=TESSERA_MCA_mca_base_component_path=$PWD/plugins:$PWD/later
    run -0 env "$path" tessera_info --param demo one
    says 'demo_one_priority = 2'
    echo words >plugins/mca_demo_one.so
    run -0 env "$path" tessera_info --param demo one
    says 'demo_one_priority = 1'
}

@test "a component that declines is explained, and is not closed" {
    plugin one
    run -0 env TESSERA_MCA_demo_one_radix=13 "$OPEN_FRAMEWORK"
    says '^  one: declined: unlucky radix$'
    never_says '^closed'
}

@test "a bad value is refused even for a component that stays unloaded" {
    plugin one '-DNEEDED_WHEN="requested"'
    run -1 env TESSERA_MCA_demo_one_radix=1 "$OPEN_FRAMEWORK"
    says 'demo_one_radix.*from 2 to 4096'
    never_says '^loaded'
}

@test "a framework sees steering values, and its verbosity governs output" {
    plugin one
    run -0 env TESSERA_MCA_demo_one_radix=2k TESSERA_MCA_demo_base_verbose=4 "$OPEN_FRAMEWORK"
    says '^steering demo_one_radix=2048$'
    never_says verbosely
    run -0 env TESSERA_MCA_demo_base_verbose=5 "$OPEN_FRAMEWORK"
    says 'demo/one: opening verbosely'
}

@test "another project builds a plugin that exports only its entry and gets its parameters" {
    cmake -S "$BATS_TEST_DIRNAME/plugins" -B "their build" -G Ninja -DTessera_ROOT="$PREFIX"
    cmake --build "their build"
    cmake --install "their build" --prefix site
    [[ -s site/lib/tessera/mca_demo_stranger.manifest ]]
    [[ $(nm -D --defined-only --format=just-symbols site/lib/tessera/*.so) == tessera_component_entry ]]
    run -0 env TESSERA_MCA_mca_base_component_path=site/lib/tessera TESSERA_MCA_demo_stranger_{limit=1m,shape=ring,eager=on,label=x} "$OPEN_FRAMEWORK"
    says_once 'demo/stranger: demo_stranger_limit=1048576 shape=0 eager=1 label=x$'
}

#!/bin/bash
# fs/lustre against an imitation of Lustre's calls: the hints make the stripes, and aggregators follow those.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_striped.c" striped
cc -shared -fPIC "$HERE/_pretend_lustre.c" -o pretend_lustre.so

# on_lustre RANKS [KEY VALUE]...
on_lustre() { works mpiexec --explain -n "$1" env LD_PRELOAD="$COMMON/pretend_lustre.so" "$COMMON/striped" "${@:2}"; }

test_the_hints_make_the_layout_and_the_stripe_is_rounded_up_to_what_lustre_takes() {
    on_lustre 2 striping_unit 100000 striping_factor 4 start_iodevice 3
    says '^fs: lustre$'
    says_once '^set stripes: size 131072, count 4, first 3$'
    says '^striping_unit=131072 striping_factor=4 cb_nodes=2 cb_buffer_size=131072$'
}

test_a_factor_of_minus_one_takes_all_targets() {
    on_lustre 2 striping_factor -1
    says '^set stripes: size 0, count 65535, first 65535$'
    says '^striping_unit=1048576 striping_factor=6 '
}

test_without_valid_hints_the_folders_layout_stands() {
    on_lustre 2 striping_unit big striping_factor -7
    never_says '^set stripes'
    says '^striping_unit=1048576 striping_factor=1 cb_nodes=2 cb_buffer_size=1048576$'
}

test_a_file_that_exists_keeps_its_layout() {
    on_lustre 2 striping_unit 65536 striping_factor 2
    on_lustre 2 striping_unit 262144 striping_factor 5
    says '^striping_unit=65536 striping_factor=2 '
    says 'a file that exists keeps its stripes'
}

test_a_file_whose_hints_are_refused_can_still_be_written() {
    EXCLUSIVE=yes on_lustre 2 striping_factor 2 start_iodevice 99
    says 'Lustre has refused the striping hints'
    says '^striping_unit=1048576 striping_factor=1 '
}

test_each_target_is_written_by_one_aggregator_in_all_calls_and_no_write_crosses_a_stripe() {
    on_lustre 4 striping_unit 65536 striping_factor 6
    says ' cb_nodes=3 '
    awk '/^process/ {
        stripe = int($6 / 65536)
        if (int(($6 + $4 - 1) / 65536) != stripe) crossings++
        if (!seen[stripe % 6, $2]++) pairs++
    } END { exit !(crossings == 0 && pairs == 6) }' log || fail "the aggregators do not follow the stripes"
}

test_the_users_own_choice_of_aggregators_and_windows_stands() {
    on_lustre 4 striping_unit 65536 striping_factor 6 cb_nodes 4 cb_buffer_size 200000
    says ' cb_nodes=4 cb_buffer_size=196608$'
}

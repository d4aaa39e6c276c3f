#!/bin/bash
# The harnesses pass no failed test, and in CI no skipped or disabled test and no filter that matches nothing.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
needs_build_tree
unset NO_SKIPS

test_a_skipped_case_does_not_pass_and_fails_in_ci() {
    echo 'exit 77' >skipped.sh
    ends_with 77 "$CASES/run.sh" "$PREFIX" skipped.sh
    NO_SKIPS=1 ends_with 1 "$CASES/run.sh" "$PREFIX" skipped.sh
}

test_any_failed_command_fails_its_test_and_the_other_tests_still_run() {
    printf '%s\n' 'test_first() { false; true; }' 'test_second() { true; }' 'test_third() { exit 77; }' >three.sh
    ends_with 1 "$CASES/run.sh" "$PREFIX" three.sh
    says '^FAILED: test_first'
    says '^passed .*test_second'
    works "$CASES/run.sh" "$PREFIX" three.sh second
    ends_with 77 "$CASES/run.sh" "$PREFIX" three.sh 'second|third'
    ends_with 1 "$CASES/run.sh" "$PREFIX" three.sh fourth
}

test_googletest_passes_no_skipped_or_disabled_test_and_no_idle_pattern() {
    local sample=$BUILD/tests/sample_tests
    works "$sample" --gtest_filter='Sample.Passes'
    for name in Skips DISABLED_Waits; do
        ends_with 77 "$sample" --gtest_filter="Sample.Passes:Sample.$name"
        NO_SKIPS=1 ends_with 1 "$sample" --gtest_filter="Sample.Passes:Sample.$name"
    done
    for filter in 'Absent.*' 'Sample.Passes:Absent.*' 'Sample.Passes-Absent.*'; do
        ends_with 1 "$sample" --gtest_filter="$filter"
        says 'Absent.* matches no test'
    done
}

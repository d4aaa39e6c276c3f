// What every GoogleTest program here runs in place of RUN_ALL_TESTS.
#pragma once

#include <string>

// Runs the tests and returns the exit status. A skipped or disabled test gives 77, which ctest shows as
// skipped; with NO_SKIPS set, as in CI, it gives 1. A pattern of --gtest_filter that matches no test is an
// error.
int run_tests();

// Takes the tests that match the pattern out of this run. There must be some.
void exclude_tests(const std::string& pattern);

// The input of cases/installation/harness.sh, which checks run_tests.
#include <gtest/gtest.h>

TEST(Sample, Passes) { SUCCEED(); }
TEST(Sample, Skips) { GTEST_SKIP(); }
TEST(Sample, DISABLED_Waits) { FAIL(); }

#include "support/run_tests.hpp"

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int skipped_status = 77;

std::vector<std::string> excluded;

bool matches_a_test(const std::string& pattern) {
  const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  for (int suite_index = 0; suite_index < tests.total_test_suite_count(); ++suite_index) {
    const testing::TestSuite& suite = *tests.GetTestSuite(suite_index);
    for (int index = 0; index < suite.total_test_count(); ++index) {
      const std::string name = std::string{suite.name()} + "." + suite.GetTestInfo(index)->name();
      if (::fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
    }
  }
  return false;
}

// GTEST_FILTER is meant for many programs at once, so whoever sets it checks it.
std::vector<std::string> patterns_on_the_command_line() {
  std::string filter = GTEST_FLAG_GET(filter);
  const char* inherited = std::getenv("GTEST_FILTER");
  if (inherited != nullptr && filter == inherited) return {};
  std::ranges::replace(filter, '-', ':');
  std::vector<std::string> patterns;
  std::istringstream stream{filter};
  for (std::string pattern; std::getline(stream, pattern, ':');)
    if (!pattern.empty()) patterns.push_back(pattern);
  return patterns;
}

}  // namespace

void exclude_tests(const std::string& pattern) { excluded.push_back(pattern); }

int run_tests() {
  std::vector<std::string> patterns = patterns_on_the_command_line();
  std::string filter = GTEST_FLAG_GET(filter);
  for (const std::string& pattern : excluded) {
    patterns.push_back(pattern);
    filter += (filter.find('-') == std::string::npos ? "-" : ":") + pattern;
  }
  GTEST_FLAG_SET(filter, filter);
  for (const std::string& pattern : patterns) {
    if (matches_a_test(pattern)) continue;
    std::fprintf(stderr, "the pattern %s matches no test\n", pattern.c_str());
    return 1;
  }

  if (RUN_ALL_TESTS() != 0) return 1;
  const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  if (const int unrun = tests.skipped_test_count() + tests.reportable_disabled_test_count(); unrun > 0) {
    std::fprintf(stderr, "%d tests were skipped or are disabled\n", unrun);
    return std::getenv("NO_SKIPS") != nullptr ? 1 : skipped_status;
  }
  if (tests.test_to_run_count() > 0) return 0;
  std::fprintf(stderr, "the filter %s leaves no test\n", filter.c_str());
  return 1;
}

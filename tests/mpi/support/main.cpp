// Runs every test on every rank. The first failure ends the job, since the other ranks may be waiting for the
// one that failed. Nothing is printed on success. The argument --thread-multiple asks for that thread level.
#include <cstdio>

#include "support/run_tests.hpp"
#include "support/support.hpp"

namespace {

class JobListener : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& test) override {
    name_ = std::string{test.test_suite_name()} + "." + test.name();
  }

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::fprintf(stderr, "%s:%d: rank %d of %d failed in %s\n%s\n",
                 result.file_name() != nullptr ? result.file_name() : "unknown file", result.line_number(),
                 world.rank, world.size, name_.c_str(), result.message());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

  // So that no wildcard takes a message of the next test.
  void OnTestEnd(const testing::TestInfo&) override { MPI_Barrier(MPI_COMM_WORLD); }

  std::string name_;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const bool multiple = argc > 1 && std::string_view{argv[1]} == "--thread-multiple";
  int provided = 0;
  MPI_Init_thread(&argc, &argv, multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
  world = Ring{MPI_COMM_WORLD};

  testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  delete tests.listeners().Release(tests.listeners().default_result_printer());
  tests.listeners().Append(new JobListener);
  for (const auto& [pattern, holds] : Precondition::all())
    if (!holds()) exclude_tests(pattern);
  const int status = run_tests();
  MPI_Finalize();
  return status;
}

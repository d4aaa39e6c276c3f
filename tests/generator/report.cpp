#include "report.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace generator {
namespace {

constexpr unsigned seconds_until_hung = 90;

std::string job;
bool tells_every_step = false;
char position[256];  // Kept ready, since a signal handler cannot format.

void write_line(const char* problem) {
  char line[sizeof position + 64];
  const char* end = stpcpy(stpcpy(line, position), problem);
  [[maybe_unused]] const auto written = write(STDERR_FILENO, line, end - line);
}

void on_signal(int number) {
  write_line(number == SIGALRM ? ": hangs\n" : number == SIGTERM ? ": was ended here\n" : ": crashed\n");
  signal(number, SIG_DFL);
  raise(number);
}

template <class Handle>
void on_error(Handle* /*handle*/, int* code, ...) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(*code, text, &length);
  fail(text);
}

}  // namespace

void start_reporting(std::uint64_t seed, bool verbose) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  job = "rank " + std::to_string(rank) + " of " + std::to_string(size) + ", seed " + std::to_string(seed);
  tells_every_step = verbose;

  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(on_error<MPI_Comm>, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  MPI_Errhandler_free(&handler);

  for (const int number : {SIGALRM, SIGTERM, SIGABRT, SIGSEGV, SIGBUS, SIGFPE}) {
    // A sanitizer's handler says more, and then aborts.
    struct sigaction present {};
    sigaction(number, nullptr, &present);
    if (present.sa_handler == SIG_DFL) signal(number, on_signal);
  }
}

void report_errors_of(MPI_Win window) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Win_create_errhandler(on_error<MPI_Win>, &handler);
  MPI_Win_set_errhandler(window, handler);
  MPI_Errhandler_free(&handler);
}

void now_at(long step, long began, std::string_view activity) {
  std::snprintf(position, sizeof position, "generator: %s, step %ld (%.*s of step %ld)", job.c_str(), step,
                static_cast<int>(activity.size()), activity.data(), began);
  if (tells_every_step) write_line("\n");
  alarm(seconds_until_hung);
}

void fail(std::string_view problem) {
  std::fprintf(stderr, "%s: %.*s\n", position, static_cast<int>(problem.size()), problem.data());
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::abort();
}

void expect_equal(std::string_view what, long long found, long long expected) {
  if (found != expected)
    fail(std::string{what} + " is " + std::to_string(found) + ", not " + std::to_string(expected));
}

}  // namespace generator

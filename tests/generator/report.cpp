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
// Of each thread. They are kept ready, since a signal handler cannot format.
char positions[most_threads][256];
thread_local int own_thread = 0;

void write_line(const char* position, const char* problem) {
  char line[sizeof *positions + 64];
  const char* end = stpcpy(stpcpy(line, position), problem);
  [[maybe_unused]] const auto written = write(STDERR_FILENO, line, end - line);
}

void on_signal(int number) {
  if (number != SIGALRM && number != SIGTERM) {
    write_line(positions[own_thread], ": crashed\n");
  } else {
    for (const char* position : positions)
      if (*position != '\0') write_line(position, number == SIGALRM ? ": hangs\n" : ": was ended here\n");
  }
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

void report_as_thread(int thread) { own_thread = thread; }

void report_errors_of(MPI_Win window) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Win_create_errhandler(on_error<MPI_Win>, &handler);
  MPI_Win_set_errhandler(window, handler);
  MPI_Errhandler_free(&handler);
}

void now_at(long step, long began, std::string_view activity) {
  char* const position = positions[own_thread];
  std::snprintf(position, sizeof *positions, "generator: %s, thread %d, step %ld (%.*s of step %ld)",
                job.c_str(), own_thread, step, static_cast<int>(activity.size()), activity.data(), began);
  if (tells_every_step) write_line(position, "\n");
  alarm(seconds_until_hung);
}

void fail(std::string_view problem) {
  std::fprintf(stderr, "%s: %.*s\n", positions[own_thread], static_cast<int>(problem.size()), problem.data());
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::abort();
}

void expect_equal(std::string_view what, long long found, long long expected) {
  if (found != expected)
    fail(std::string{what} + " is " + std::to_string(found) + ", not " + std::to_string(expected));
}

}  // namespace generator

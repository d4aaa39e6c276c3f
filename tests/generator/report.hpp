// Whatever goes wrong, be it a wrong result, an MPI error, a crash or a hang, is told with its seed and step.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <string_view>

namespace generator {

inline constexpr int most_threads = 16;

void start_reporting(std::uint64_t seed, bool verbose);
void report_as_thread(int thread);  // In a further thread. The main one is 0.
void report_errors_of(MPI_Win window);

// Says where the script is. A failure is put down to the activity that began in step `began`.
void now_at(long step, long began, std::string_view activity);

[[noreturn]] void fail(std::string_view problem);
void expect_equal(std::string_view what, long long found, long long expected);

}  // namespace generator

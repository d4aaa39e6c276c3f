// Runs the random but legal MPI program that a seed stands for, and checks all its results against a model.
#include <mpi.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <limits>
#include <numeric>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

#include "buffer.hpp"
#include "report.hpp"
#include "script.hpp"

namespace {

constexpr long unlimited = std::numeric_limits<long>::max();
constexpr int steps_between_looks_at_the_clock = 100;

struct Options {
  long seed = 1;
  long steps = unlimited;
  long seconds = unlimited;
  long threads = 0;  // Any number asks for MPI_THREAD_MULTIPLE. Each thread runs a program of its own.
  bool verbose = false;
  bool devices = false;
};

std::optional<Options> parse(int count, char** arguments) {
  Options options;
  for (int index = 1; index < count; ++index) {
    const std::string_view name = arguments[index];
    bool* flag = name == "--verbose" ? &options.verbose : name == "--devices" ? &options.devices : nullptr;
    if (flag != nullptr) {
      *flag = true;
      continue;
    }
    long* value = name == "--seed"      ? &options.seed
                  : name == "--steps"   ? &options.steps
                  : name == "--seconds" ? &options.seconds
                  : name == "--threads" ? &options.threads
                                        : nullptr;
    if (value == nullptr || ++index == count) return std::nullopt;
    const std::string_view text = arguments[index];
    const auto [end, error] = std::from_chars(text.begin(), text.end(), *value);
    if (error != std::errc{} || end != text.end() || *value < 0) return std::nullopt;
  }
  if (options.steps == unlimited && options.seconds == unlimited) return std::nullopt;
  if (options.threads > generator::most_threads) return std::nullopt;
  return options;
}

// The first rank's clock decides for all.
bool has_passed(double deadline, MPI_Comm everyone) {
  int passed = MPI_Wtime() > deadline;
  MPI_Bcast(&passed, 1, MPI_INT, 0, everyone);
  return passed;
}

// Returns the number of steps.
long run_script(const Options& options, std::uint64_t seed, MPI_Comm everyone) {
  if (options.devices) {
    gpu::use_device(generator::world().me);
    generator::use_devices(generator::mix(seed, generator::world().me));
  }
  const double deadline = MPI_Wtime() + static_cast<double>(options.seconds);
  generator::Script script(seed, everyone);
  while (script.steps_taken() < options.steps) {
    script.take_step();
    if (script.steps_taken() % steps_between_looks_at_the_clock == 0 && has_passed(deadline, everyone)) break;
  }
  script.finish();
  return script.steps_taken();
}

long run_in_threads(const Options& options) {
  std::vector<long> steps(std::max(options.threads, 1L));
  std::vector<std::jthread> others;
  for (int thread = 1; thread < options.threads; ++thread) {
    MPI_Comm everyone = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &everyone);
    others.emplace_back([&options, &steps, thread, everyone]() mutable {
      generator::report_as_thread(thread);
      steps[thread] = run_script(options, generator::mix(options.seed, thread), everyone);
      MPI_Comm_free(&everyone);
    });
  }
  steps[0] = run_script(options, options.seed, MPI_COMM_WORLD);
  others.clear();
  return std::reduce(steps.begin(), steps.end());
}

}  // namespace

int main(int count, char** arguments) {
  const std::optional<Options> options = parse(count, arguments);
  if (!options) {
    std::fputs(
        "Usage: mpi_generator [--seed N] [--threads N] [--verbose] [--devices] --steps N | --seconds N\n",
        stderr);
    return 2;
  }

  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, options->threads > 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &provided);
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  generator::start_reporting(options->seed, options->verbose);
  const long steps = run_in_threads(*options);

  const generator::Communicator world = generator::world();
  MPI_Finalize();
  if (world.me == 0)
    std::printf("seed %ld: %ld steps right on %d ranks\n", options->seed, steps, world.peer_count());
}

// Runs the random but legal MPI program that a seed stands for, and checks all its results against a model.
#include <mpi.h>

#include <charconv>
#include <cstdio>
#include <limits>
#include <optional>
#include <string_view>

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
  bool verbose = false;
  bool thread_multiple = false;  // The one thread then uses several workers.
  bool devices = false;
};

std::optional<Options> parse(int count, char** arguments) {
  Options options;
  for (int index = 1; index < count; ++index) {
    const std::string_view name = arguments[index];
    bool* flag = name == "--verbose"           ? &options.verbose
                 : name == "--thread-multiple" ? &options.thread_multiple
                 : name == "--devices"         ? &options.devices
                                               : nullptr;
    if (flag != nullptr) {
      *flag = true;
      continue;
    }
    long* value = name == "--seed"      ? &options.seed
                  : name == "--steps"   ? &options.steps
                  : name == "--seconds" ? &options.seconds
                                        : nullptr;
    if (value == nullptr || ++index == count) return std::nullopt;
    const std::string_view text = arguments[index];
    const auto [end, error] = std::from_chars(text.begin(), text.end(), *value);
    if (error != std::errc{} || end != text.end() || *value < 0) return std::nullopt;
  }
  if (options.steps == unlimited && options.seconds == unlimited) return std::nullopt;
  return options;
}

// The first rank's clock decides for all.
bool has_passed(double deadline) {
  int passed = MPI_Wtime() > deadline;
  MPI_Bcast(&passed, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return passed;
}

}  // namespace

int main(int count, char** arguments) {
  const std::optional<Options> options = parse(count, arguments);
  if (!options) {
    std::fputs(
        "Usage: mpi_generator [--seed N] [--verbose] [--thread-multiple] [--devices] --steps N | --seconds "
        "N\n",
        stderr);
    return 2;
  }

  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, options->thread_multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &provided);
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  generator::start_reporting(options->seed, options->verbose);
  if (options->devices) {
    gpu::use_device(generator::world().me);
    generator::use_devices(generator::mix(options->seed, generator::world().me));
  }
  const double deadline = MPI_Wtime() + static_cast<double>(options->seconds);
  generator::Script script(options->seed);
  while (script.steps_taken() < options->steps) {
    script.take_step();
    if (script.steps_taken() % steps_between_looks_at_the_clock == 0 && has_passed(deadline)) break;
  }
  script.finish();

  const generator::Communicator world = generator::world();
  MPI_Finalize();
  if (world.me == 0)
    std::printf("seed %ld: %ld steps right on %d ranks\n", options->seed, script.steps_taken(),
                world.peer_count());
}

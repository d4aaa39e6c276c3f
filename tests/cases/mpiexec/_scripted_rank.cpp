// A rank without MPI, which does what its arguments say, so that tests can put a job in any state.
//
//   join, finalize, print   as MPI_Init and MPI_Finalize would; print tells who this rank is
//   meet                    waits for all ranks, through shared memory
//   sleep=TEXT, doubt       waits for ever, as a call of that description
//   put=KEY, get=RANK:KEY, fence   use the launcher's store; get prints whether the value came, and whole
//   deaths=COUNT            sleeps on the doorbell until so many ranks have died, and prints them
//   address=RANK            publishes its address record, and prints whether that rank has died without one
//   die, abort=CODE, run=COMMAND, say=TEXT
#include <tessera/abi.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "core/mca/framework.hpp"
#include "core/shm/job_memory.hpp"
#include "core/sync/wait.hpp"
#include "runtime/addresses.hpp"
#include "runtime/failures.hpp"
#include "runtime/job.hpp"
#include "runtime/membership.hpp"
#include "runtime/messages.hpp"

namespace {

using namespace tessera;

void join() {
  static tessera_services services{};
  services.size = sizeof services;
  services.version = TESSERA_SERVICES_VERSION;
  services.host = &rank_host_services();
  services.job = &runtime::job_services();
  runtime::connect(services);
  runtime::mark_running();
}

void meet() {
  const auto arrived =
      atomic(*static_cast<int*>(runtime::job_services().named_region("arrived", sizeof(int))));
  if (++arrived > runtime::size()) say_and_end_job("the region was not fresh");
  while (arrived.load() < runtime::size()) ::usleep(1000);
}

void print() {
  tessera_locality locality{};
  runtime::job_services().locate(runtime::rank(), &locality);
  std::printf("%d of %d, app %d, universe %d, package %d, %s\n", runtime::rank(), runtime::size(),
              runtime::appnum(), runtime::universe_size(), locality.package,
              runtime::looks_oversubscribed() ? "oversubscribed" : "roomy");
  std::fflush(stdout);
}

// Binary, and too long for one request.
std::string value_of(int rank) {
  std::string value(100'000, '\0');
  for (std::size_t index = 0; index < value.size(); ++index)
    value[index] = static_cast<char>(index / 3 + rank);
  return value;
}

void get(const char* rank_and_key) {
  char* colon = nullptr;
  const auto rank = static_cast<int>(std::strtol(rank_and_key, &colon, 10));
  const std::optional<std::string> value = runtime::launcher().get(rank, colon + 1);
  std::printf("%s is %s\n", rank_and_key, !value ? "absent" : *value == value_of(rank) ? "right" : "wrong");
}

void sleep_as(std::string_view call) {
  tessera_rank_record& record = runtime::record();
  call.copy(record.wait_text, sizeof record.wait_text - 1);
  atomic(record.doorbell).store(TESSERA_SLEEPS_ON_FUTEX);
  ++atomic(record.asleep_epoch);
  while (runtime::launcher_alive()) ::usleep(50'000);
}

void await_deaths(int count) {
  configure_waiting(&runtime::record().doorbell, true);
  for (Backoff backoff; std::ssize(runtime::dead_ranks()) < count;)
    if (!backoff.pause()) backoff.sleep(std::chrono::hours(1));
  std::string line = "dead:";
  for (const int rank : runtime::dead_ranks()) line += fmt::format(" {}", rank);
  std::puts(line.c_str());
}

void look_up_address(int rank) {
  runtime::finish_publishing();
  runtime::job_secret();
  const void* value = nullptr;
  std::size_t bytes = 0;
  const bool died = runtime::look_up(rank, "any", &value, &bytes) == MPI_ERR_PROC_ABORTED;
  std::printf("%d %s\n", rank, died ? "has died" : "has an address record");
}

void perform(std::string_view step) {
  const std::string_view verb = step.substr(0, step.find('='));
  const char* value = step.data() + std::min(verb.size() + 1, step.size());
  if (verb == "join")
    join();
  else if (verb == "finalize")
    runtime::mark_finalized();
  else if (verb == "meet")
    meet();
  else if (verb == "print")
    print();
  else if (verb == "put")
    runtime::launcher().put(value, value_of(runtime::rank()));
  else if (verb == "get")
    get(value);
  else if (verb == "fence")
    runtime::launcher().fence();
  else if (verb == "doubt")
    atomic(runtime::record().doubt).store(1);
  else if (verb == "sleep")
    sleep_as(value);
  else if (verb == "deaths")
    await_deaths(std::atoi(value));
  else if (verb == "address")
    look_up_address(std::atoi(value));
  else if (verb == "die")
    std::raise(SIGKILL);
  else if (verb == "abort")
    runtime::abort(std::atoi(value));
  else if (verb == "say")
    say_once(value);
  else if (verb != "run" || std::system(value) != 0)
    say_and_end_job(fmt::format("the step \"{}\" failed", step));
}

}  // namespace

int main(int argc, char** argv) try {
  for (int index = 1; index < argc; ++index) perform(argv[index]);
  return 0;
} catch (const std::exception& error) {
  say_and_end_job(error.what());
}

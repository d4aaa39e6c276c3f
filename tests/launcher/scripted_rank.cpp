// A rank without MPI, which does what its arguments say, so that tests can put a job in any state.
//
//   join, finalize, print   as MPI_Init and MPI_Finalize would; print tells who this rank is
//   meet                    waits for all ranks, through shared memory
//   sleep=TEXT, doubt       waits for ever, as a call of that description
//   put=KEY, get=RANK:KEY, fence   use the launcher's store; get prints whether the value came, and whole
//   deaths=COUNT            sleeps on the doorbell until so many ranks have died, and prints them
//   card=RANK               publishes its own card, and prints whether that rank has died without one
//   die, abort=CODE, run=COMMAND, say=TEXT
#include <tessera/abi.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "core/framework.hpp"
#include "core/job_memory.hpp"
#include "core/messages.hpp"
#include "core/wait.hpp"
#include "frameworks/pmi/cards.hpp"
#include "frameworks/pmi/deaths.hpp"
#include "frameworks/pmi/membership.hpp"
#include "frameworks/pmi/pmi.hpp"

namespace {

using namespace tessera;

void join() {
  static tessera_services services{};
  services.size = sizeof services;
  services.version = TESSERA_SERVICES_VERSION;
  services.host = &host_services();
  services.job = &pmi::job_services();
  pmi::connect(services);
  pmi::mark_running();
}

void meet() {
  const auto arrived = atomic(*static_cast<int*>(pmi::job_services().named_region("arrived", sizeof(int))));
  if (++arrived > pmi::size()) say_and_end_job("the region was not fresh");
  while (arrived.load() < pmi::size()) ::usleep(1000);
}

void print() {
  tessera_locality locality{};
  pmi::job_services().locate(pmi::rank(), &locality);
  std::printf("%d of %d, app %d, universe %d, package %d, %s\n", pmi::rank(), pmi::size(), pmi::appnum(),
              pmi::universe_size(), locality.package, pmi::looks_crowded() ? "crowded" : "roomy");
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
  const std::optional<std::string> value = pmi::launcher().get(rank, colon + 1);
  std::printf("%s is %s\n", rank_and_key, !value ? "absent" : *value == value_of(rank) ? "right" : "wrong");
}

void sleep_as(std::string_view call) {
  tessera_rank_record& record = pmi::record();
  call.copy(record.wait_text, sizeof record.wait_text - 1);
  atomic(record.doorbell).store(TESSERA_SLEEPS_ON_FUTEX);
  ++atomic(record.asleep_epoch);
  while (pmi::launcher_alive()) ::usleep(50'000);
}

void await_deaths(int count) {
  configure_waiting(&pmi::record().doorbell, true);
  for (Backoff backoff; std::ssize(pmi::dead_ranks()) < count;)
    if (!backoff.pause()) backoff.sleep(std::chrono::hours(1));
  std::string line = "dead:";
  for (const int rank : pmi::dead_ranks()) line += fmt::format(" {}", rank);
  std::puts(line.c_str());
}

void look_up_card(int rank) {
  pmi::finish_publishing();
  pmi::job_secret();
  const void* value = nullptr;
  std::size_t bytes = 0;
  const bool died = pmi::look_up(rank, "any", &value, &bytes) == MPI_ERR_PROC_ABORTED;
  std::printf("%d %s\n", rank, died ? "has died" : "has a card");
}

void perform(std::string_view step) {
  const std::string_view verb = step.substr(0, step.find('='));
  const char* value = step.data() + std::min(verb.size() + 1, step.size());
  if (verb == "join")
    join();
  else if (verb == "finalize")
    pmi::mark_finalized();
  else if (verb == "meet")
    meet();
  else if (verb == "print")
    print();
  else if (verb == "put")
    pmi::launcher().put(value, value_of(pmi::rank()));
  else if (verb == "get")
    get(value);
  else if (verb == "fence")
    pmi::launcher().fence();
  else if (verb == "doubt")
    atomic(pmi::record().doubt).store(1);
  else if (verb == "sleep")
    sleep_as(value);
  else if (verb == "deaths")
    await_deaths(std::atoi(value));
  else if (verb == "card")
    look_up_card(std::atoi(value));
  else if (verb == "die")
    std::raise(SIGKILL);
  else if (verb == "abort")
    pmi::abort(std::atoi(value));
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

#include "runtime/failures.hpp"

#include <signal.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "core/base/immortal.hpp"
#include "core/mca/parameters.hpp"
#include "core/os/messages.hpp"
#include "core/sync/wait.hpp"
#include "frameworks/pmi/process_mapping.hpp"
#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

const Param<bool> fault_tolerance{"mpi_ft_enable", false,
                                  "Let the job go on when ranks die, and report them as errors (ULFM)"};

// The dead ranks that this process knows of, if the launcher keeps no list in the host's memory.
std::vector<int>& noted_ranks() {
  static Immortal<std::vector<int>> ranks(size());
  return *ranks;
}
constinit std::atomic<std::size_t> noted_count = 0;
constinit std::mutex noting;
constinit std::atomic<bool> list_has_grown = false;
constinit struct sigaction programs_action {};

void on_failure_signal(int signal, siginfo_t* information, void* context) {
  const int error = errno;
  list_has_grown = true;
  wake(&record().doorbell);
  errno = error;
  if ((programs_action.sa_flags & SA_SIGINFO) != 0)
    programs_action.sa_sigaction(signal, information, context);
  else if (programs_action.sa_handler != SIG_DFL && programs_action.sa_handler != SIG_IGN)
    programs_action.sa_handler(signal);
}

bool is_finalized_neighbour(int rank) {
  const JobMemory& memory = member().memory;
  const tessera_locality& where = memory.entries()[rank].locality;
  return where.host == memory.header().host &&
         atomic(memory.records()[where.local_rank].state).load() == TESSERA_RANK_FINALIZED;
}

// Hydra 5 at times also lists a rank that has left in good order.
void read_launchers_list() {
  for (const int rank :
       pmi::parse_rank_list(launcher().attribute(TESSERA_PMI_DEAD_RANKS).value_or(""), size()))
    if (!is_finalized_neighbour(rank)) note_death(rank);
}

}  // namespace

void watch_deaths() {
  launcher().watch_deaths(note_death);
  if (!launcher().job().signals_deaths) return;
  struct sigaction action {};
  action.sa_sigaction = on_failure_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  ::sigaction(SIGUSR1, &action, &programs_action);
  list_has_grown = true;  // The program may have ignored an earlier signal.
}

void note_death(int rank) noexcept {
  const std::lock_guard guard(noting);
  const std::span<const int> known(noted_ranks().data(), noted_count);
  if (rank < 0 || rank >= size() || std::ranges::count(known, rank) > 0) return;
  noted_ranks()[known.size()] = rank;
  ++noted_count;  // Publishes the rank to dead_ranks.
  wake(&record().doorbell);
}

bool tolerates_faults() {
  return fault_tolerance || (connected() && member().memory.header().tolerates_faults != 0);
}

void die(std::string_view reason) {
  std::fflush(stdout);
  say(reason);
  ::_exit(EXIT_FAILURE);
}

std::span<const int> dead_ranks() {
  if (launcher().watches()) return member().memory.deaths();
  if (list_has_grown && list_has_grown.exchange(false)) read_launchers_list();
  const std::size_t count = noted_count;
  return {count > 0 ? noted_ranks().data() : nullptr, count};
}

}  // namespace tessera::runtime

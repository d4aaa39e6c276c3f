#include "tools/mpiexec/ranks.hpp"

#include <sys/wait.h>

#include <algorithm>

#include "tools/mpiexec/executable.hpp"
#include "tools/mpiexec/processes.hpp"
#include "tools/mpiexec/signals.hpp"

namespace tessera::launcher {

Ranks::Ranks(const Plan& plan)
    : plan_(plan),
      memory_(JobMemory::create({.entries = plan.entries,
                                 .universe_size = plan.universe_size,
                                 .usable_cpus = plan.usable_cpus,
                                 .cpu_quota = plan.cpu_quota})),
      ticket_(fmt::format("{}:{}:{:x}", memory_.descriptor(), ::getpid(), memory_.header().cookie)) {
  memory_.take_lock(TESSERA_LAUNCHER_LOCK);
}

void Ranks::start_next(const Inheritance& inheritance, int input, int output, int errors) {
  const int rank = static_cast<int>(processes_.size());
  processes_.push_back({spawn({.executable = plan_.executables[plan_.entries[rank].appnum],
                               .more_environment = identity_variables(rank, plan_.size(), ticket_),
                               .mask = plan_.masks[rank],
                               .inheritance = inheritance,
                               .input = input,
                               .output = output,
                               .errors = errors,
                               .job_memory = memory_.descriptor()})});
  ++running_;
}

void Ranks::signal_all(int signal) const {
  for (const Process& process : processes_) {
    if (process.exited) continue;
    ::kill(-process.pid, signal);
    if (::getpgid(process.pid) != process.pid) ::kill(process.pid, signal);  // It has left its group.
  }
}

std::string Ranks::name_of(int rank) const {
  const pid_t in_mpi = atomic(memory_.records()[rank].pid).load();
  return fmt::format("rank {} (pid {} on {})", rank, in_mpi != 0 ? in_mpi : processes_[rank].pid,
                     memory_.header().host_name);
}

std::optional<Failure> Ranks::on_status(pid_t pid, int wait_status) {
  const auto process = std::find_if(processes_.begin(), processes_.end(),
                                    [&](const Process& known) { return known.pid == pid && !known.exited; });
  if (process == processes_.end()) return std::nullopt;
  const int rank = static_cast<int>(process - processes_.begin());

  if (WIFSTOPPED(wait_status)) {
    const int signal = WSTOPSIG(wait_status);
    if (signal != SIGTTIN && signal != SIGTTOU) return std::nullopt;
    return Failure{
        rank, status::after_signal(signal),
        name_of(rank) + " tried to use the terminal itself, but ranks have only their standard streams"};
  }
  process->exited = true;
  --running_;
  return judge_exit(rank, wait_status);
}

std::optional<Failure> Ranks::judge_exit(int rank, int wait_status) const {
  const std::uint32_t state = atomic(memory_.records()[rank].state).load();
  if (state == TESSERA_RANK_ABORTED) return find_abort();
  if (WIFSIGNALED(wait_status)) {
    const int signal = WTERMSIG(wait_status);
    return Failure{rank, status::after_signal(signal),
                   fmt::format("{} was killed by {}{}", name_of(rank), signal_name(signal),
                               WCOREDUMP(wait_status) ? " and dumped core" : "")};
  }
  // Nobody waits for a rank that has finalized, and the others may still be writing their results.
  if (const int code = WEXITSTATUS(wait_status); code != 0)
    return Failure{rank, code, fmt::format("{} exited with status {}", name_of(rank), code),
                   state != TESSERA_RANK_FINALIZED};
  if (state == TESSERA_RANK_RUNNING)
    return Failure{rank, status::failed, name_of(rank) + " exited without calling MPI_Finalize"};
  return std::nullopt;
}

std::optional<Failure> Ranks::inspect() {
  if (auto failure = find_abort()) return failure;
  if (auto failure = find_absentee()) return failure;
  return find_lost();
}

std::optional<Failure> Ranks::find_abort() const {
  const auto has_aborted = [&](std::size_t rank) {
    return rank < processes_.size() && atomic(memory_.records()[rank].state).load() == TESSERA_RANK_ABORTED;
  };
  std::size_t rank = atomic(memory_.header().first_to_abort).load() - 1;
  if (!has_aborted(rank))  // It was killed before it could enter itself there.
    for (rank = 0; rank < processes_.size() && !has_aborted(rank);) ++rank;
  if (rank == processes_.size()) return std::nullopt;

  const int code = memory_.records()[rank].abort_code;
  return Failure{static_cast<int>(rank), abort_status(code),
                 fmt::format("{} aborted the job with code {}", name_of(static_cast<int>(rank)), code)};
}

// A rank that has exited without joining the MPI program that another is running.
std::optional<Failure> Ranks::find_absentee() const {
  std::uint32_t latest_round = 0;
  for (tessera_rank_record& record : memory_.records()) {
    const std::uint32_t round = atomic(record.round).load();
    if (atomic(record.state).load() == TESSERA_RANK_RUNNING) latest_round = std::max(latest_round, round);
  }
  for (int rank = 0; rank < std::ssize(processes_); ++rank)
    if (processes_[rank].exited && atomic(memory_.records()[rank].round).load() < latest_round)
      return Failure{rank, status::failed,
                     name_of(rank) + " exited without calling MPI_Init, which other ranks did call"};
  return std::nullopt;
}

// A rank whose MPI program has died behind a wrapper that stays. The wrapper gets time to exit with a status
// that says more.
std::optional<Failure> Ranks::find_lost() {
  constexpr int patience = 20;
  for (int rank = 0; rank < std::ssize(processes_); ++rank) {
    Process& process = processes_[rank];
    tessera_rank_record& record = memory_.records()[rank];
    const pid_t pid = atomic(record.pid).load();
    const bool lost = !process.exited && pid != process.pid &&
                      atomic(record.state).load() == TESSERA_RANK_RUNNING &&
                      lock_holder(rank) == JobMemory::nobody && has_ended(pid);
    process.inspections_since_lost = lost ? process.inspections_since_lost + 1 : 0;
    if (process.inspections_since_lost > patience)
      return Failure{rank, status::failed,
                     name_of(rank) + " ended without calling MPI_Finalize, though its wrapper still runs"};
  }
  return std::nullopt;
}

Scan Ranks::scan() const {
  Scan scan;
  for (std::size_t rank = 0; rank < processes_.size(); ++rank)
    scan.push_back(look_at(memory_.records()[rank], processes_[rank].exited));
  return scan;
}

bool Ranks::all_unattended() const {
  for (int rank = 0; rank < std::ssize(processes_); ++rank)
    if (!processes_[rank].exited && !runs_unattended(lock_holder(rank))) return false;
  return true;
}

}  // namespace tessera::launcher

#include "tools/mpiexec/node/ranks.hpp"

#include <sys/wait.h>

#include <algorithm>

#include "tools/mpiexec/diagnosis/snapshots.hpp"
#include "tools/mpiexec/diagnosis/stacks.hpp"
#include "tools/mpiexec/process/descendants.hpp"
#include "tools/mpiexec/process/signals.hpp"

namespace tessera::launcher {

Ranks::Ranks(const Plan& plan, const Start& start)
    : plan_(plan),
      memory_(JobMemory::create({.entries = start.entries,
                                 .host = start.entries.at(plan.ranks.at(0).rank).locality.host,
                                 .universe_size = start.universe_size,
                                 .usable_cpus = plan.usable_cpus,
                                 .cpu_quota = plan.cpu_quota,
                                 .host_names = start.host_names})),
      ticket_(fmt::format("{}:{}:{:x}", memory_.descriptor(), ::getpid(), memory_.header().cookie)) {
  if (header().local_size != plan.size()) refuse("the job's map does not match this host's ranks.");
  for (const Executable& executable : plan.executables)
    if (header().job_size > 1 && !executable.path.empty()) refuse_own_mpi(executable);
  std::ranges::copy(start.secret, header().secret);
  header().spawned = plan.job != first_job;
  header().tolerates_faults = start.tolerates_faults;
  header().waits_for_debugger = start.waits_for_debugger;
  memory_.take_lock(TESSERA_LAUNCHER_LOCK);
}

void Ranks::start_next(const Inheritance& inheritance, int input, int output, int errors) {
  const Plan::Rank& rank = plan_.ranks[processes_.size()];
  const Identity identity{rank.rank, header().job_size, rank.locality.local_rank, plan_.size()};
  Words variables = identity_variables(identity, ticket_);
  if (!rank.gpus.empty()) variables.push_back(fmt::format("{}={}", gpus_variable, rank.gpus));
  processes_.push_back({start_process({.executable = plan_.executables[rank.executable],
                                       .more_environment = variables,
                                       .mask = rank.mask,
                                       .inheritance = inheritance,
                                       .input = input,
                                       .output = output,
                                       .errors = errors,
                                       .job_memory = memory_.descriptor()})});
}

void Ranks::signal_all(int signal) const {
  for (const Process& process : processes_) {
    if (process.exited) continue;
    ::kill(-process.pid, signal);
    if (::getpgid(process.pid) != process.pid) ::kill(process.pid, signal);  // It has left its group.
  }
}

Failure Ranks::failure_of(int rank, int status, std::string_view what_happened) const {
  return {id_of(rank), status,
          fmt::format("rank {}{} (pid {} on {}) {}", id_of(rank).rank,
                      header().spawned ? fmt::format(" of spawned job {}", plan_.job) : "", pid_of(rank),
                      header().host_name, what_happened)};
}

std::optional<Failure> Ranks::death_of(int rank, int status, std::string_view what_happened) {
  Failure failure = failure_of(rank, status, what_happened);
  if (!header().tolerates_faults) return failure;
  if (std::exchange(processes_[rank].dead, true)) return std::nullopt;
  failure.ends_job = false;
  failure.is_death = true;
  return failure;
}

Ranks::Change Ranks::on_status(pid_t pid, int wait_status) {
  const auto process = std::ranges::find_if(
      processes_, [&](const Process& known) { return known.pid == pid && !known.exited; });
  if (process == processes_.end()) return {};
  const int rank = static_cast<int>(process - processes_.begin());

  if (WIFSTOPPED(wait_status)) {
    const int signal = WSTOPSIG(wait_status);
    if (signal != SIGTTIN && signal != SIGTTOU) return {};
    return {.failure =
                failure_of(rank, status::after_signal(signal),
                           "tried to use the terminal itself, but ranks have only their standard streams")};
  }
  process->exited = true;
  if (header().tolerates_faults) kill_wrapped_program(rank);
  return {id_of(rank), judge_exit(rank, wait_status)};
}

// A wrapper may die before the MPI program that it runs. Kill that too: it must not act once it is reported
// dead.
void Ranks::kill_wrapped_program(int rank) const {
  if (atomic(memory_.records()[rank].state).load() != TESSERA_RANK_RUNNING) return;
  constexpr int most_naps = 1000;
  for (int naps = 0; naps < most_naps; ++naps) {
    const pid_t program = lock_holder(rank);
    if (program <= 0 || ::kill(program, SIGKILL) != 0) return;
    ::usleep(1000);
  }
}

std::optional<Failure> Ranks::judge_exit(int rank, int wait_status) {
  const std::uint32_t state = atomic(memory_.records()[rank].state).load();
  if (state == TESSERA_RANK_ABORTED) return find_abort();
  if (WIFSIGNALED(wait_status)) {
    const int signal = WTERMSIG(wait_status);
    std::optional<Failure> failure = death_of(rank, status::after_signal(signal),
                                              fmt::format("was killed by {}{}", signal_name(signal),
                                                          WCOREDUMP(wait_status) ? " and dumped core" : ""));
    if (failure && header().spawned && state == TESSERA_RANK_FINALIZED) failure->ends_job = false;
    return failure;
  }
  if (const int code = WEXITSTATUS(wait_status); code != 0) {
    const std::string what_happened = fmt::format("exited with status {}", code);
    if (state != TESSERA_RANK_FINALIZED) return death_of(rank, code, what_happened);
    Failure failure = failure_of(rank, code, what_happened);
    // Nobody waits for a rank that has finalized, and the others may still be writing their results.
    failure.ends_job = false;
    return failure;
  }
  if (state == TESSERA_RANK_RUNNING)
    return death_of(rank, status::failed, "exited without calling MPI_Finalize");
  return std::nullopt;
}

std::optional<Failure> Ranks::inspect(std::uint32_t latest_round_elsewhere) {
  if (auto failure = find_abort()) return failure;
  if (auto failure = find_missing_init(std::max(latest_round(), latest_round_elsewhere))) return failure;
  return find_lost();
}

std::optional<Failure> Ranks::find_abort() const {
  const auto has_aborted = [&](std::size_t rank) {
    return rank < processes_.size() && atomic(memory_.records()[rank].state).load() == TESSERA_RANK_ABORTED;
  };
  std::size_t rank = atomic(memory_.header().first_to_abort).load() - 1;
  if (!has_aborted(rank))  // It was killed before it could write first_to_abort.
    for (rank = 0; rank < processes_.size() && !has_aborted(rank);) ++rank;
  if (rank == processes_.size()) return std::nullopt;

  const int code = memory_.records()[rank].abort_code;
  return failure_of(static_cast<int>(rank), abort_status(code),
                    fmt::format("aborted the job with code {} (MPI_Abort or a fatal error)", code));
}

std::uint32_t Ranks::latest_round() const {
  std::uint32_t latest = 0;
  for (tessera_rank_record& record : memory_.records()) {
    const std::uint32_t round = atomic(record.round).load();
    if (atomic(record.state).load() == TESSERA_RANK_RUNNING) latest = std::max(latest, round);
  }
  return latest;
}

bool Ranks::may_yet_act(int local_rank, std::uint32_t round) const {
  const auto index = static_cast<std::size_t>(local_rank);
  return index >= processes_.size() || (!processes_[index].exited && !processes_[index].dead &&
                                        atomic(memory_.records()[index].round).load() <= round);
}

std::optional<Failure> Ranks::find_missing_init(std::uint32_t round) {
  for (int rank = 0; rank < std::ssize(processes_); ++rank)
    if (processes_[rank].exited && !processes_[rank].dead &&
        atomic(memory_.records()[rank].round).load() < round)
      return death_of(rank, status::failed, "exited without calling MPI_Init, which other ranks did call");
  return std::nullopt;
}

std::optional<Failure> Ranks::find_own_mpi() {
  for (std::size_t tries = 0; tries < processes_.size(); ++tries) {
    const std::size_t rank = next_to_search_++ % processes_.size();
    if (processes_[rank].exited || atomic(memory_.records()[rank].round).load() != 0) continue;
    const std::optional<std::string> what_happened = own_mpi_search_.look_below(processes_[rank].pid);
    if (!what_happened) break;
    return failure_of(static_cast<int>(rank), status::cannot_execute, *what_happened);
  }
  return std::nullopt;
}

// Finds a rank whose MPI program has died while its wrapper still runs. The wrapper first gets time to exit,
// since its status says more.
std::optional<Failure> Ranks::find_lost() {
  constexpr int patience = 20;
  for (int rank = 0; rank < std::ssize(processes_); ++rank) {
    Process& process = processes_[rank];
    tessera_rank_record& record = memory_.records()[rank];
    const pid_t pid = atomic(record.pid).load();
    const bool lost = !process.exited && !process.dead && pid != process.pid &&
                      atomic(record.state).load() == TESSERA_RANK_RUNNING &&
                      lock_holder(rank) == JobMemory::nobody && has_ended(pid);
    process.inspections_since_lost = lost ? process.inspections_since_lost + 1 : 0;
    if (process.inspections_since_lost > patience)
      return death_of(rank, status::failed,
                      "ended without calling MPI_Finalize, though its wrapper still runs");
  }
  return std::nullopt;
}

pid_t Ranks::pid_of(int rank) const {
  const pid_t in_mpi = atomic(memory_.records()[rank].pid).load();
  return in_mpi != 0 ? in_mpi : processes_[rank].pid;
}

Scan Ranks::scan(Describe detail) const {
  Scan scan(plan_.size());
  std::vector<pid_t> living;
  for (int rank = 0; rank < std::ssize(processes_); ++rank) {
    RankSnapshot& snapshot = scan[rank] = take_snapshot(memory_.records()[rank], processes_[rank].exited);
    // Reading a notice gives it memory, so a rank that is awake is asked only for a table.
    if (snapshot.exited || (!snapshot.asleep() && detail < Describe::always)) continue;
    add_notice(snapshot, memory_.records()[rank], *memory_.notice(rank));
    snapshot.pid = pid_of(rank);
    snapshot.host_name = header().host_name;
    if (detail != Describe::with_stacks) continue;
    const pid_t in_mpi = lock_holder(rank);
    living.push_back(in_mpi > 0 ? in_mpi : processes_[rank].pid);
  }
  const Words stacks = stacks_of(living);
  for (std::size_t rank = 0, next = 0; next < stacks.size(); ++rank)
    if (scan[rank].pid != 0) scan[rank].stack = stacks[next++];
  return scan;
}

Started Ranks::list_processes() const {
  Started list{header().host_name, {}, {}};
  for (const Executable& executable : plan_.executables) list.programs.push_back(executable.path);
  for (std::size_t rank = 0; rank < processes_.size(); ++rank)
    list.processes.push_back({plan_.ranks[rank].rank, processes_[rank].pid,
                              static_cast<std::uint32_t>(plan_.ranks[rank].executable)});
  return list;
}

std::string Ranks::interim_reports_of(RankId id) const {
  return memory_.interim_reports(
      static_cast<int>(std::ranges::find(plan_.ranks, id.rank, &Plan::Rank::rank) - plan_.ranks.begin()));
}

bool Ranks::all_unattended() const {
  for (int rank = 0; rank < std::ssize(processes_); ++rank)
    if (!processes_[rank].exited && !runs_unattended(lock_holder(rank))) return false;
  return true;
}

}  // namespace tessera::launcher

// The processes of a job's ranks on this host, and what their exits and records mean.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/shm/job_memory.hpp"
#include "tools/mpiexec/diagnosis/own_mpi.hpp"
#include "tools/mpiexec/node/plan.hpp"
#include "tools/mpiexec/process/start.hpp"

namespace tessera::launcher {

class Ranks {
 public:
  struct Change {
    std::optional<RankId> exited{};
    std::optional<Failure> failure{};
  };

  Ranks(const Plan& plan, const Start& start);

  tessera_launch_header& header() const { return memory_.header(); }
  void start_next(const Inheritance& inheritance, int input, int output, int errors);
  void signal_all(int signal) const;

  // Handles waitpid's status of a child, which need not be a rank.
  Change on_status(pid_t pid, int wait_status);
  void announce_death(int rank) const { memory_.announce_death(rank); }  // It may be on any host.
  // Finds the failures that waitpid does not report. Call it several times a second.
  std::optional<Failure> inspect(std::uint32_t latest_round_elsewhere);
  // Finds a rank that has exited without calling MPI_Init for the given round, which other ranks are in.
  std::optional<Failure> find_missing_init(std::uint32_t round);
  // Checks the next rank that has not yet called MPI_Init for an MPI of its own.
  std::optional<Failure> find_own_mpi();

  std::uint32_t latest_round() const;  // The highest among the running ranks.
  bool may_yet_act(int local_rank, std::uint32_t round) const;
  Scan scan(Describe detail) const;
  Started list_processes() const;
  std::string interim_reports_of(RankId id) const;  // Of a rank that has exited.
  bool all_unattended() const;

 private:
  struct Process {
    pid_t pid;
    bool exited = false;
    bool dead = false;  // Its death has been reported, though a wrapper may still run.
    int inspections_since_lost = 0;
  };

  // From here on, a rank is a local rank.
  RankId id_of(int rank) const { return {plan_.job, plan_.ranks[rank].rank}; }
  pid_t pid_of(int rank) const;  // Of its MPI program, once there is one.
  Failure failure_of(int rank, int status, std::string_view what_happened) const;
  std::optional<Failure> death_of(int rank, int status, std::string_view what_happened);
  pid_t lock_holder(int rank) const { return memory_.lock_holder(TESSERA_RANK_LOCKS + rank); }
  void kill_wrapped_program(int rank) const;
  std::optional<Failure> judge_exit(int rank, int wait_status);
  std::optional<Failure> find_abort() const;
  std::optional<Failure> find_lost();

  const Plan& plan_;
  JobMemory memory_;
  std::string ticket_;
  std::vector<Process> processes_;
  OwnMpiSearch own_mpi_search_;
  std::size_t next_to_search_ = 0;
};

}  // namespace tessera::launcher

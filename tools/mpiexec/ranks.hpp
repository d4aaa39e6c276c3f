// The processes of a job's ranks on this host, and what their exits and records mean.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/job_memory.hpp"
#include "tools/mpiexec/diagnosis.hpp"
#include "tools/mpiexec/plan.hpp"
#include "tools/mpiexec/spawn.hpp"

namespace tessera::launcher {

struct Failure {
  int rank;
  int status;
  std::string message;
  bool ends_job = true;
};

class Ranks {
 public:
  explicit Ranks(const Plan& plan);

  void start_next(const Inheritance& inheritance, int input, int output, int errors);
  int running() const { return running_; }
  void signal_all(int signal) const;

  // Takes note of what waitpid said about a child, which need not be a rank.
  std::optional<Failure> on_status(pid_t pid, int wait_status);
  // Finds the failures that no exit announces. Call it several times a second.
  std::optional<Failure> inspect();

  Scan scan() const;
  bool all_unattended() const;

 private:
  struct Process {
    pid_t pid;
    bool exited = false;
    int inspections_since_lost = 0;
  };

  std::string name_of(int rank) const;
  pid_t lock_holder(int rank) const { return memory_.lock_holder(TESSERA_RANK_LOCKS + rank); }
  std::optional<Failure> judge_exit(int rank, int wait_status) const;
  std::optional<Failure> find_abort() const;
  std::optional<Failure> find_absentee() const;
  std::optional<Failure> find_lost();

  const Plan& plan_;
  JobMemory memory_;
  std::string ticket_;
  std::vector<Process> processes_;
  int running_ = 0;
};

}  // namespace tessera::launcher

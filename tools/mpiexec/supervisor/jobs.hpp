// All jobs of this mpiexec: the first, and those that ranks spawn.
#pragma once

#include "tools/mpiexec/supervisor/job.hpp"
#include "tools/mpiexec/supervisor/name_table.hpp"

namespace tessera::launcher {

class Jobs {
 public:
  Jobs(const Options& command_line, Tree& tree, Daemons& daemons, Output& output);

  // Starts the first job, unless that is a singleton. `input` is what it is to read, or -1. Throws a Refusal.
  void open(int input);
  void close();  // No job starts any more.

  Job* find(JobNumber number);
  std::map<JobNumber, Job>& all() { return jobs_; }
  bool are_over() const;
  int status_of_deaths() const;  // 0 if any rank of any job has survived.

  void serve(Node node, const Request& request);
  void note_death(const Failure& death);
  // If a spawned job is still initialising, this ends it and tells its parent why. Otherwise it returns
  // false.
  bool fail_spawn(JobNumber number, const std::string& cause);
  // The same for all jobs that wait for an unreachable host. Returns false if the first job is among them.
  bool fail_spawns_on(Node top, const std::string& cause);
  // Tells parents whose children have started, and forgets spawned jobs that are over.
  void tidy();

 private:
  struct Parent {
    Node node;
    Answer answer;
    Hosts added_hosts{};
  };

  std::optional<std::string> cause_of_failed_spawn(JobNumber number);
  void spawn(Node node, const Request& request);
  void answer_parent(JobNumber child, std::uint32_t outcome, std::string value);

  const Options& command_line_;
  Tree& tree_;
  Daemons& daemons_;
  Output& output_;

  bool tolerates_faults_ = false;
  bool has_spawned_survivor_ = false;
  bool closed_ = false;
  Hosts hosts_;  // For spawned programs that name no host.
  JobNumber latest_ = first_job;
  std::map<JobNumber, Job> jobs_;
  std::map<JobNumber, Parent> waiting_parents_;  // These three are by the child's job number.
  std::map<JobNumber, std::string> causes_;      // Why a spawn failed, until the parent asks.
  std::set<JobNumber> failed_;
  NameTable names_;
};

}  // namespace tessera::launcher

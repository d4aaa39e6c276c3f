// Carries out the supervisor's orders on one host, from the first rank's start until nothing is left. There
// is one in each daemon, and one beside the supervisor.
#pragma once

#include "tools/mpiexec/crew.hpp"

namespace tessera::launcher {

class Station {
 public:
  // `input` is mpiexec's standard input, if this is its host.
  Station(Tree& tree, const Inheritance& inheritance, Descriptor& input);

  void take(Message& message);
  void on_child_signal(pid_t pid);
  void signal_all(int signal) const;

  // Returns by when `work` must be called again.
  Time add_interests(std::vector<pollfd>& interests) const;
  void work();
  void tick();

  // Nothing is left of the jobs, here or on the hosts below.
  bool is_finished() const { return finished_; }
  // For when nobody is left to take a status.
  [[noreturn]] void abandon() const;

 private:
  void obey(const Survey& survey);
  void obey(const Prepare& order);
  void obey(Start& start);
  void obey(const Credit& credit) { capture_.take(credit); }
  void obey(const Typed& typed) { pass_to_crew(typed.job, typed); }
  void obey(const Look& look) { pass_to_crew(look.job, look); }
  void obey(const AskOwner& question) { pass_to_crew(question.request.asker.job, question); }
  void obey(const Answer& answer) { pass_to_crew(answer.job, answer); }
  void obey(const Died& died) { pass_to_crew(died.rank.job, died); }
  void obey(const PassSignal& order) const { signal_all(order.signal); }
  void obey(const End& end);
  void obey(const Forget& forget);
  void obey(const Finish& finish);

  void pass_to_crew(JobNumber job, const auto& message) {
    if (const auto crew = crews_.find(job); crew != crews_.end()) crew->second.take(message);
  }

  void give_up(const std::exception& error, JobNumber job);
  pid_t reap(pid_t which);
  bool reap_all();
  void try_to_finish();

  Tree& tree_;
  const Inheritance& inheritance_;
  Descriptor& input_;
  Planner planner_;
  Capture capture_;
  std::map<JobNumber, Plan> plans_;  // Until their jobs start.
  std::map<JobNumber, Crew> crews_;
  Time stragglers_end_ = never;  // Set when no rank is left anywhere.
  bool killed_ = false;
  bool finished_ = false;
};

}  // namespace tessera::launcher

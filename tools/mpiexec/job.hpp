// One job as the supervisor sees it: has it placed and started, and keeps what all its hosts have in common.
#pragma once

#include "tools/mpiexec/arbiter.hpp"
#include "tools/mpiexec/census.hpp"
#include "tools/mpiexec/daemons.hpp"
#include "tools/mpiexec/input_relay.hpp"
#include "tools/mpiexec/output.hpp"

namespace tessera::launcher {

class Job {
 public:
  using Load = std::map<std::string, int>;  // Ranks, by the name of their host.

  struct Setting {
    int input = -1;  // A descriptor of what the ranks are to read.
    bool tolerates_faults = false;
    RankId spawner{};
    int parents = 0;  // The size of the spawner's job.
    std::string parent_message{};
    Load load{};  // Of the other jobs.
  };

  Job(JobNumber number, Options options, Setting setting, Tree& tree, Daemons& daemons, Output& output);

  // These three throw a Refusal.
  void begin();
  void take(Node node, const Room& room);
  void take(Node node, Prepared& prepared);

  void end_rank(int rank);
  void note_death(const Failure& death);
  void take(Node node, const Fed& fed) { input_.take(node, fed); }
  void take(Node node, Seen& seen) { census_.take(node, std::move(seen)); }
  void serve(Node node, const Request& request) { arbiter_.value().take(node, request); }
  void lose(Node top);  // With the nodes below it.
  void cancel();        // If it has not started yet, it never will.

  RankId spawner() const { return setting_.spawner; }
  int size() const { return static_cast<int>(nodes_.size()); }  // Once it is placed.
  bool has_started() const { return stage_ == Stage::running; }
  bool is_over() const { return stage_ == Stage::cancelled || (has_started() && running_ == 0); }
  // Until all its ranks have called MPI_Init, a spawned job's failures concern only the call that spawns it.
  bool is_unborn() const {
    return number_ != first_job && !(arbiter_ && arbiter_->has_sent_ranks_to_parent());
  }
  bool waits_for(Node top) const;  // Or for a node below it.
  void add_to(Load& load) const;
  Words awaited_hosts() const;  // That keep it from starting.

  bool has_deaths() const { return deaths_ > 0; }
  // That of the first death, if there was no survivor; else 0.
  int status_of_deaths() const { return deaths_ == std::ssize(nodes_) ? first_death_status_ : 0; }

  // What the dead had sent and received is unknown, so nothing proves that no message is in flight.
  bool shows_deadlock() const { return deaths_ == 0 && census_.shows_deadlock(); }
  void look(bool in_any_case);
  const Census& census() const { return census_; }

  InputRelay& input() { return input_; }

 private:
  enum class Stage { surveying, preparing, running, cancelled };

  void prepare();
  void start();
  int universe_size() const;
  Words parameter_entries() const;
  void route_input(Start& order);

  JobNumber number_;
  Options options_;
  Setting setting_;
  Policy policy_;  // What concerns each host.
  Tree& tree_;
  Daemons& daemons_;
  Output& output_;

  Stage stage_ = Stage::surveying;
  std::set<Node> awaited_;
  Hosts allocation_;
  std::map<Node, Room> rooms_;
  Census::Roster roster_;
  std::map<Node, Prepared> prepared_;
  std::vector<int> appnums_;  // This and the next two are by rank.
  std::vector<Node> nodes_;
  std::vector<bool> ended_;
  int running_ = 0;
  int deaths_ = 0;
  int first_death_status_ = 0;
  Census census_;
  InputRelay input_;
  std::optional<Arbiter> arbiter_;  // Once the job has started.
};

}  // namespace tessera::launcher

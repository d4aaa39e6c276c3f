// Answers the requests of a job's ranks that concern all its hosts.
#pragma once

#include <map>
#include <set>

#include "tools/mpiexec/tree.hpp"

namespace tessera::launcher {

class Arbiter {
 public:
  Arbiter(JobNumber job, int ranks, std::string parent_message, Tree& tree)
      : job_(job), ranks_(ranks), parent_message_(std::move(parent_message)), tree_(tree) {}

  void take(Node node, const Request& request);
  void note_end_of(int rank);  // Once for each.
  bool has_sent_ranks_to_parent() const { return has_sent_ranks_to_parent_; }

 private:
  struct Waiter {
    Node node;
    std::uint64_t ticket;
  };

  void release_fence();
  void wait_for_parent(Node node, const Request& request);

  JobNumber job_;
  int ranks_;
  int ended_ = 0;
  std::string parent_message_;
  bool has_sent_ranks_to_parent_ = false;
  Tree& tree_;
  std::map<int, Waiter> at_fence_;  // This and the next are by rank.
  std::map<int, Waiter> seeking_parent_;
  std::set<std::uint64_t> subjects_;
};

}  // namespace tessera::launcher

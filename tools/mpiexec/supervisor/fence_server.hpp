// Answers the requests that involve all of a job's ranks: fences, the wait for the parent job, and which rank
// is the first to print a message.
#pragma once

#include <map>
#include <set>

#include "tools/mpiexec/tree/tree.hpp"

namespace tessera::launcher {

class FenceServer {
 public:
  FenceServer(JobNumber job, int ranks, std::string parent_message, Tree& tree)
      : job_(job), ranks_(ranks), parent_message_(std::move(parent_message)), tree_(tree) {}

  void take(Node node, const Request& request);
  void note_end_of(int rank);  // Call it once for each rank.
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
  std::map<int, Waiter> at_fence_;  // Both maps are by rank.
  std::map<int, Waiter> seeking_parent_;
  std::set<std::uint64_t> subjects_;
};

}  // namespace tessera::launcher

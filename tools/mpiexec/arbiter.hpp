// Answers the requests of a job's ranks that concern all its hosts.
#pragma once

#include <map>
#include <set>

#include "tools/mpiexec/tree.hpp"

namespace tessera::launcher {

class Arbiter {
 public:
  Arbiter(JobNumber job, int ranks, Tree& tree) : job_(job), ranks_(ranks), tree_(tree) {}

  void take(Node node, const Request& request);
  void note_end_of(int rank);  // Once for each.

 private:
  struct Waiter {
    Node node;
    std::uint64_t ticket;
  };

  void release_fence();

  JobNumber job_;
  int ranks_;
  int ended_ = 0;
  Tree& tree_;
  std::map<int, Waiter> at_fence_;  // By rank.
  std::set<std::uint64_t> subjects_;
};

}  // namespace tessera::launcher

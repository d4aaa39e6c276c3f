// Scans of a job's ranks on all its hosts. One is complete before the next begins, which is all that the
// proof of a deadlock needs: the hosts' clocks do not matter.
#pragma once

#include <map>
#include <set>

#include "tools/mpiexec/protocol.hpp"

namespace tessera::launcher {

class Census {
 public:
  using Roster = std::map<Node, std::vector<int>>;  // Each host's ranks.

  Census(JobNumber job, const Roster& roster) : job_(job), roster_(roster) {}

  // Drops an unfinished scan. Returns what to send to every host.
  Look begin(bool in_any_case);
  void take(Node node, Seen seen);

  bool is_under_way() const { return !awaited_.empty(); }
  bool shows_deadlock() const { return deadlock_; }
  const Scan& scan() const { return scan_; }

 private:
  JobNumber job_;
  const Roster& roster_;
  std::uint32_t serial_ = 0;
  std::uint32_t latest_round_ = 0;
  std::set<Node> awaited_;
  Scan scan_;
  bool all_stuck_ = false;
  Scan earlier_;  // Empty unless it was complete, and all were stuck.
  bool deadlock_ = false;
};

}  // namespace tessera::launcher

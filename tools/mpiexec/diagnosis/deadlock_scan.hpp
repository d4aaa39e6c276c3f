// Collects snapshots of a job's ranks from all its hosts. A scan is complete before the next begins. The
// proof of a deadlock needs only that order, so the hosts' clocks do not matter.
#pragma once

#include <map>
#include <set>

#include "tools/mpiexec/tree/protocol.hpp"

namespace tessera::launcher {

class DeadlockScan {
 public:
  using RanksByNode = std::map<Node, std::vector<int>>;  // Each host's ranks.

  DeadlockScan(JobNumber job, const RanksByNode& ranks_by_node) : job_(job), ranks_by_node_(ranks_by_node) {}

  // Drops an unfinished scan. Returns what to send to every host.
  ScanRequest begin(bool always_describe);
  void take(Node node, ScanReply reply);

  bool is_under_way() const { return !awaited_.empty(); }
  bool shows_deadlock() const { return deadlock_; }
  const Scan& scan() const { return scan_; }

 private:
  JobNumber job_;
  const RanksByNode& ranks_by_node_;
  std::uint32_t serial_ = 0;
  std::uint32_t latest_round_ = 0;
  std::set<Node> awaited_;
  Scan scan_;
  bool all_stuck_ = false;
  Scan earlier_;  // The previous scan, if it was complete and all ranks were stuck.
  bool deadlock_ = false;
};

}  // namespace tessera::launcher

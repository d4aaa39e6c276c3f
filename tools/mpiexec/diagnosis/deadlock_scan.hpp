// Collects snapshots of a job's ranks from all its hosts. A scan is complete before the next begins. The
// proof of a deadlock needs only that order, so the hosts' clocks do not matter.
//
// One host that is not stuck rules out a deadlock, so a large job mostly asks only the last such host. Its
// ranks are described only once all hosts have said that they are stuck.
#pragma once

#include <map>
#include <set>

#include "tools/mpiexec/tree/protocol.hpp"

namespace tessera::launcher {

class DeadlockScan {
 public:
  using RanksByNode = std::map<Node, std::vector<int>>;  // Each host's ranks.

  DeadlockScan(JobNumber job, const RanksByNode& ranks_by_node) : job_(job), ranks_by_node_(ranks_by_node) {}

  // Drops an unfinished scan. Returns whom to ask, which may be `everyone`, and what.
  std::pair<Node, ScanRequest> begin(Describe at_least);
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
  Scan scan_;  // Empty unless the ranks were to be described.
  bool all_stuck_ = false;
  std::optional<Node> busy_host_;
  std::size_t scans_of_one_host_ = 0;  // Since the last scan of all hosts.
  Scan earlier_;                       // The previous scan, if it was complete and all ranks were stuck.
  bool deadlock_ = false;
};

}  // namespace tessera::launcher

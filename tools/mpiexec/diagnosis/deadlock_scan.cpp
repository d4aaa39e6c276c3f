#include "tools/mpiexec/diagnosis/deadlock_scan.hpp"

#include <algorithm>

#include "tools/mpiexec/diagnosis/snapshots.hpp"

namespace tessera::launcher {

ScanRequest DeadlockScan::begin(bool always_describe) {
  earlier_ = all_stuck_ && !is_under_way() ? std::move(scan_) : Scan();
  scan_.clear();
  all_stuck_ = true;
  for (const auto& [node, ranks] : ranks_by_node_) {
    awaited_.insert(node);
    scan_.resize(scan_.size() + ranks.size());
  }
  if (always_describe)
    for (RankSnapshot& rank : scan_) rank.text = "no answer from the host";
  return {job_, ++serial_, always_describe, latest_round_};
}

void DeadlockScan::take(Node node, ScanReply reply) {
  latest_round_ = std::max(latest_round_, reply.latest_round);
  if (reply.serial != serial_ || awaited_.erase(node) == 0) return;
  all_stuck_ &= reply.stuck;
  for (std::size_t index = 0; index < reply.ranks.size(); ++index)
    scan_[ranks_by_node_.at(node).at(index)] = std::move(reply.ranks[index]);
  deadlock_ = !is_under_way() && all_stuck_ && proves_deadlock(earlier_, scan_);
}

}  // namespace tessera::launcher

#include "tools/mpiexec/census.hpp"

#include <algorithm>

namespace tessera::launcher {

Look Census::begin(bool in_any_case) {
  earlier_ = all_stuck_ && !is_under_way() ? std::move(scan_) : Scan();
  scan_.clear();
  all_stuck_ = true;
  for (const auto& [node, ranks] : roster_) {
    awaited_.insert(node);
    scan_.resize(scan_.size() + ranks.size());
  }
  if (in_any_case)
    for (Sighting& rank : scan_) rank.text = "no answer from the host";
  return {job_, ++serial_, in_any_case, latest_round_};
}

void Census::take(Node node, Seen seen) {
  latest_round_ = std::max(latest_round_, seen.latest_round);
  if (seen.serial != serial_ || awaited_.erase(node) == 0) return;
  all_stuck_ &= seen.stuck;
  for (std::size_t index = 0; index < seen.ranks.size(); ++index)
    scan_[roster_.at(node).at(index)] = std::move(seen.ranks[index]);
  deadlock_ = !is_under_way() && all_stuck_ && proves_deadlock(earlier_, scan_);
}

}  // namespace tessera::launcher

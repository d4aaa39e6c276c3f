// Sends mpiexec's standard input to the hosts whose ranks read it, at the pace of the slowest.
#pragma once

#include <set>

#include "tools/mpiexec/input.hpp"
#include "tools/mpiexec/tree.hpp"

namespace tessera::launcher {

class InputRelay {
 public:
  InputRelay(JobNumber job, int input, Tree& tree) : job_(job), input_(input), tree_(tree) {}

  void add_host(Node node) { hungry_.insert(node); }

  void take(Node node, const Fed& fed) {
    --feeding_;
    if (fed.wants_more) add_host(node);
  }

  void add_interests(std::vector<pollfd>& interests) const {
    if (wants_input()) interests.push_back({input_, POLLIN, 0});
  }

  void pump() {
    const std::optional<std::string> piece = wants_input() ? read_piece(input_) : std::nullopt;
    if (!piece) return;
    feeding_ = static_cast<int>(hungry_.size());
    for (const Node node : std::exchange(hungry_, {})) tree_.send(node, Typed{job_, *piece});
  }

 private:
  bool wants_input() const { return !hungry_.empty() && feeding_ == 0; }

  JobNumber job_;
  int input_;
  Tree& tree_;
  std::set<Node> hungry_;  // Those that are ready for the next piece.
  int feeding_ = 0;        // How many are still busy with the last.
};

}  // namespace tessera::launcher

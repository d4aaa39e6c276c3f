// Sends mpiexec's standard input to the hosts whose ranks read it, at the pace of the slowest.
#pragma once

#include <set>

#include "tools/mpiexec/stdio/input.hpp"
#include "tools/mpiexec/tree/tree.hpp"

namespace tessera::launcher {

class InputRelay {
 public:
  InputRelay(JobNumber job, int input, Tree& tree) : job_(job), input_(input), tree_(tree) {}

  void add_host(Node node) { ready_.insert(node); }

  void take(Node node, const InputAck& ack) {
    --unacknowledged_;
    if (ack.wants_more) add_host(node);
  }

  void watch(EventLoop& loop) const {
    if (wants_input()) loop.wake_on(input_);
  }

  void pump() {
    const std::optional<std::string> piece = wants_input() ? read_piece(input_) : std::nullopt;
    if (!piece) return;
    unacknowledged_ = static_cast<int>(ready_.size());
    for (const Node node : std::exchange(ready_, {})) tree_.send(node, InputData{job_, *piece});
  }

 private:
  bool wants_input() const { return !ready_.empty() && unacknowledged_ == 0; }

  JobNumber job_;
  int input_;
  Tree& tree_;
  std::set<Node> ready_;    // The hosts that are ready for the next piece.
  int unacknowledged_ = 0;  // How many hosts have not yet acknowledged the last piece.
};

}  // namespace tessera::launcher

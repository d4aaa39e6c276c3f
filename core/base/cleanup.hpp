#pragma once

#include <functional>
#include <utility>
#include <vector>

namespace tessera {

// Whatever sets something up adds the step that undoes it, so tear-down is start-up in reverse.
class CleanupChain {
 public:
  void add(std::function<void()> step) { steps_.push_back(std::move(step)); }

  // Runs every step, newest first, and leaves the chain ready for use again. If steps throw, the rest still
  // run, and the first exception is thrown at the end.
  void run();

 private:
  std::vector<std::function<void()>> steps_;
};

// The chain that the last instance runs when it closes.
CleanupChain& cleanup_chain();

}  // namespace tessera

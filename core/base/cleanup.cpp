#include "core/base/cleanup.hpp"

#include <exception>

#include "core/base/immortal.hpp"

namespace tessera {

void CleanupChain::run() {
  std::exception_ptr first_failure;
  while (!steps_.empty()) {
    const std::function<void()> step = std::move(steps_.back());
    steps_.pop_back();
    try {
      step();
    } catch (...) {
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  steps_.shrink_to_fit();
  if (first_failure) std::rethrow_exception(first_failure);
}

CleanupChain& cleanup_chain() {
  static Immortal<CleanupChain> chain;
  return *chain;
}

}  // namespace tessera

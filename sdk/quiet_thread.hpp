// Threads of the library and its plugins take none of the signals that are meant for the user's program.
#pragma once

#include <signal.h>

#include <thread>
#include <utility>

namespace tessera::plugin {

// Blocks all signals while it lives. Threads started meanwhile, even by another library, inherit the mask.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

 private:
  sigset_t before_{};
};

template <class Work>
std::thread start_quiet_thread(Work work) {
  const BlockedSignals blocked;
  return std::thread(std::move(work));
}

}  // namespace tessera::plugin

#pragma once

#include "core/sync/wait.hpp"

namespace tessera::interleaving {

// Makes this process's waits take the library's lock, as its entry points do under MPI_THREAD_MULTIPLE.
void allow_threads();

// For code that yields only to repeat a load: another execution has that load see the later store at once.
void drop_executions_that_yield();

struct Call {
  Call();
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
};

// A copy of the loop of the engine's wait_until, which cannot be linked without the engine.
void wait_until(auto progress, auto done) {
  const Call call;
  if (done()) return;
  static constexpr Networks no_networks{.prepare_to_sleep = [](int*) { return 0; }, .poll = nullptr};
  Backoff backoff;
  while (true) {
    const bool worked = progress();
    if (done()) return;
    if (worked)
      backoff.reset();
    else if (!backoff.pause())
      while (!backoff.sleep(std::chrono::seconds{1}, &no_networks)) continue;
  }
}

}  // namespace tessera::interleaving

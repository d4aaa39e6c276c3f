// The long sleep at the end of a wait, during which the launcher can see what this rank waits for.
#pragma once

#include <string>

#include "core/sync/wait.hpp"

namespace tessera {

// Calls a wait's description without knowing its type.
struct WaitDescription {
  template <class Describe>
  static WaitDescription of(const Describe& describe) {
    return {[](const void* given) -> std::string { return (*static_cast<const Describe*>(given))(); },
            &describe};
  }

  std::string (*write)(const void* closure);
  const void* closure;
};

// The workers' networks, for Backoff::sleep.
extern const Networks worker_networks;

void sleep_until_woken(Backoff& backoff, WaitDescription description);

// For a call that polls. The launcher then sees what it polls for, though not that it is stuck.
void show_polling_now_and_then(WaitDescription description);

// Whether a sleep may be long, because whatever could end the wait also wakes the sleeper.
bool may_sleep_long();

// What else in this process could end a wait. The instances keep it up to date.
struct Concurrency {
  bool calls_may_overlap = false;  // The program's threads may call MPI at the same time.
  int sessions_with_threads = 0;   // The open sessions that were granted more than MPI_THREAD_SINGLE.
  bool has_progress_thread = false;
  bool progress_thread_is_asleep = false;  // Whatever wakes it then wakes the other waiting threads too.
};
inline constinit Concurrency concurrency;

// --check holds back the end of a send that MPI need not have buffered, for at most `longest_hold`.
inline constinit int held_sends = 0;
inline constexpr std::chrono::seconds longest_hold{2};

// For the progress thread, when it wakes. It may end the wait of a thread that cannot poll just now, as in a
// signal handler, and the launcher must not count that one as stuck.
void doubt_shown_wait();

// While one of these lives, all sleeps are short. It is for waiting until some time, when no doorbell rings.
class TimedWait {
 public:
  TimedWait() { ++count_; }
  ~TimedWait() { --count_; }
  TimedWait(const TimedWait&) = delete;
  TimedWait& operator=(const TimedWait&) = delete;

  static bool any() { return count_ > 0; }

 private:
  static inline constinit int count_ = 0;
};

}  // namespace tessera

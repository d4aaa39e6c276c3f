#pragma once

namespace tessera {

// If set, called when a wait has lasted so long that the job may well be ended during it.
inline void (*before_long_sleep)() = nullptr;

// Whether the program's threads may call MPI at the same time.
inline constinit bool calls_may_overlap = false;

// The open sessions that were granted more than MPI_THREAD_SINGLE.
inline constinit int sessions_with_threads = 0;

// For the progress thread, when it wakes. It may end the wait of a thread that cannot look just now, as in a
// signal handler, and the launcher must not count that one as stuck.
void doubt_shown_wait();

// While one of these lives, waits only nap. It is for what time alone can bring about, so no doorbell rings.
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

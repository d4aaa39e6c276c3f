#pragma once

#include <atomic>
#include <chrono>

namespace tessera {

// Tells other threads, without a lock, whether a worker is being polled. Serving one that has a thread of its
// own would take that thread's bias and cache lines. It is only a hint, so all accesses are relaxed.
class alignas(128) Attendance {
 public:
  using Time = std::chrono::steady_clock::time_point;

  void note_poll() {
    if (!was_polled_.load(std::memory_order_relaxed)) was_polled_.store(true, std::memory_order_relaxed);
  }

  // Whether nobody has polled the worker for a while.
  bool is_due(Time now) {
    if (now - since_.load(std::memory_order_relaxed) < patience) return false;
    if (!was_polled_.load(std::memory_order_relaxed)) return true;
    was_polled_.store(false, std::memory_order_relaxed);
    note_idle(now);
    return false;
  }

  // Call it when another thread has polled the worker and found no work.
  void note_idle(Time now) { since_.store(now, std::memory_order_relaxed); }

 private:
  // Many times the cost of revoking a bias.
  static constexpr std::chrono::microseconds patience{100};

  std::atomic<bool> was_polled_{false};
  std::atomic<Time> since_{};
};

}  // namespace tessera

// Decides which frames of `commit_lazily` are held back to share a packet, in a btl for which each packet has
// a high price.
#pragma once

#include <chrono>
#include <cstdint>

namespace tessera::plugin {

// One for each peer. The first frames of a burst go at once, so that a lone one is never held back.
class Burst {
 public:
  bool has_begun() const { return frames_ > 0; }
  void end() { frames_ = 0; }

  // Counts a frame, and calls `send` unless the frame may wait.
  template <class Send>
  void add(bool more_follows, bool fills_packet, Send send) {
    ++frames_;
    if (more_follows) return;
    const Clock::time_point now = Clock::now();
    if (now - last_frame_ > longest_gap) frames_ = 1;
    last_frame_ = now;
    if (frames_ > frames_sent_at_once && !fills_packet) return;
    send();
    last_frame_ = Clock::now();  // The time spent sending does not count as a gap.
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int frames_sent_at_once = 2;
  static constexpr auto longest_gap = std::chrono::microseconds{5};

  std::int64_t frames_ = 0;
  Clock::time_point last_frame_;
};

}  // namespace tessera::plugin

// Decides which frames of `commit_lazily` are held back to share a packet.
#pragma once

#include <chrono>
#include <cstdint>

namespace tessera::plugin {

// One for each peer. The first frames of a burst go at once, so that a lone one is never held back. Later
// ones wait for a few times as long as a packet takes to send, so that where packets are cheap the receiver
// can work while the burst goes on.
class Burst {
 public:
  bool has_begun() const { return frames_ > 0; }
  void end() { frames_ = 0; }

  // Counts a frame, and calls `send` unless the frame may wait.
  template <class Send>
  void add(bool more_follows, bool fills_packet, Send send) {
    ++frames_;
    if (more_follows) return;
    if (frames_ == 1) {
      send();
      last_reading_ = Clock::now();
      return;
    }
    // Reading the clock costs as much as the rest of a short send.
    if (frames_ > frames_sent_at_once + 1 && frames_ % frames_per_clock_reading != 0 && !fills_packet) return;
    const Clock::time_point now = Clock::now();
    if (now - last_reading_ > longest_gap) frames_ = 1;
    last_reading_ = now;
    if (frames_ > frames_sent_at_once && !fills_packet && now < hold_until_) return;
    send();
    last_reading_ = Clock::now();  // The time spent sending does not count as a gap.
    hold_until_ = last_reading_ + sending_times_held * (last_reading_ - now);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int frames_sent_at_once = 2;
  static constexpr int frames_per_clock_reading = 8;
  static constexpr int sending_times_held = 3;
  static constexpr auto longest_gap = std::chrono::microseconds{5};

  std::int64_t frames_ = 0;
  Clock::time_point last_reading_;
  Clock::time_point hold_until_;
};

}  // namespace tessera::plugin

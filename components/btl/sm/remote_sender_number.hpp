// The number that identifies a process of a remote job in the frames that it writes to an inbox.
#pragma once

#include <atomic>
#include <cstdint>

namespace tessera::sm {

// Local ranks lie below this, and remote senders' numbers in the other half of a stamp's 24 bits.
inline constexpr std::uint32_t first_remote_sender = 1U << 23;

// Remote senders draw their numbers in turn from a counter in the inbox, so numbers wrap around. A long-lived
// sender therefore draws a new number before another sender can be given its old one.
class RemoteSenderNumber {
 public:
  using Counter = std::atomic<std::uint64_t>;

  // Only the counter's own value matters, so neither of these orders anything else.
  bool is_valid(const Counter& counter) const {
    return is_drawn_ && counter.load(std::memory_order_relaxed) - draw_ < first_remote_sender / 2;
  }

  std::uint32_t draw(Counter& counter) {
    draw_ = counter.fetch_add(1, std::memory_order_relaxed);
    is_drawn_ = true;
    return first_remote_sender + draw_ % first_remote_sender;
  }

 private:
  std::uint64_t draw_ = 0;
  bool is_drawn_ = false;
};

}  // namespace tessera::sm

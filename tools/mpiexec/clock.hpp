// The time in the loops of the supervisor and the daemons.
#pragma once

#include <poll.h>

#include <algorithm>
#include <chrono>
#include <vector>

namespace tessera::launcher {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;

constexpr Time never = Time::max();
constexpr int ticks_per_second = 10;
constexpr std::chrono::milliseconds tick_interval(1000 / ticks_per_second);

// True once, when the time has come.
inline bool passed(Time& deadline) {
  if (Clock::now() < deadline) return false;
  deadline = never;
  return true;
}

inline void poll_until(Time deadline, std::vector<pollfd>& interests) {
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  ::poll(interests.data(), interests.size(), std::max(static_cast<int>(wait), 0));
}

}  // namespace tessera::launcher

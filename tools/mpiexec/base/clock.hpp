// Time in the event loops of the supervisor and the daemons.
#pragma once

#include <tessera/sockets/event_loop.hpp>

namespace tessera::launcher {

using plugin::sockets::Clock;
using plugin::sockets::EventLoop;
using plugin::sockets::never;
using plugin::sockets::Time;

constexpr int ticks_per_second = 10;
constexpr std::chrono::milliseconds tick_interval(1000 / ticks_per_second);

// Whether the deadline has passed. If so, it is reset to `never`.
inline bool passed(Time& deadline) {
  if (Clock::now() < deadline) return false;
  deadline = never;
  return true;
}

}  // namespace tessera::launcher

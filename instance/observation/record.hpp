#pragma once

#include <chrono>
#include <cstdint>

namespace tessera::observation {

using Nanoseconds = std::int64_t;

// The same clock for all ranks of a host.
inline Nanoseconds now() {
  return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

// One MPI call.
struct Record {
  const char* name;  // A literal.
  int thread;
  Nanoseconds start;
  Nanoseconds duration = 0;
  Nanoseconds nested = 0;  // The part spent in other MPI calls, made from callbacks.
  std::int64_t bytes = 0;
};

}  // namespace tessera::observation

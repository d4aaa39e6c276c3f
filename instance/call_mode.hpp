#pragma once

#include <atomic>

namespace tessera {

// What every entry point must do besides its work. It follows from the open instances.
struct CallMode {
  static constexpr unsigned plain = 0;
  static constexpr unsigned locked = 1;    // Threads may call at the same time.
  static constexpr unsigned closed = 2;    // No instance is open.
  static constexpr unsigned observed = 4;  // A hook watches the calls.
  static constexpr unsigned events = 8;    // A tool may have events waiting for its callbacks.
};

inline constinit std::atomic<unsigned> call_mode{CallMode::locked | CallMode::closed};

}  // namespace tessera

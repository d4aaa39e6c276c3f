#pragma once

#include <atomic>
#include <cstdint>

namespace tessera {

// What every entry point must do besides its work, as bits. While any bit but `devices` is set, no call is
// narrow.
struct CallMode {
  static constexpr unsigned plain = 0;
  static constexpr unsigned closed = 1;    // No instance is open.
  static constexpr unsigned observed = 2;  // A hook watches the calls.
  static constexpr unsigned counted = 4;   // A tool counts messages, and may have events for its callbacks.
  static constexpr unsigned checked = 8;   // For --check, or for AddressSanitizer.
  static constexpr unsigned devices = 16;  // Only of one call with buffers: a device's driver is loaded.
};

inline constinit std::atomic<unsigned> call_mode{CallMode::closed};

// These need all locks.
void add_call_mode(unsigned mode);
void remove_call_mode(unsigned mode);

// A call that takes buffers reads the word that this points to, in place of `call_mode`. It is 0 while the
// mode is plain and no library has been loaded that could be a driver. So one test serves for both.
inline constexpr std::uintptr_t gate_is_shut = 1;
inline constinit std::atomic<const std::uintptr_t*> gate_of_buffers{&gate_is_shut};

// For a call that has found the gate shut. Returns whether a driver is loaded, and opens the gate if it can.
bool look_for_devices();

}  // namespace tessera

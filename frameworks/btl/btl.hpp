// The btl framework: starts the transports, and picks one for each peer.
#pragma once

#include <tessera/btl.h>
#include <tessera/services.h>

#include <span>

namespace tessera::btl {

// The way to one peer.
struct Channel {
  tessera_btl_endpoint* endpoint = nullptr;
  decltype(tessera_btl::reserve) reserve = nullptr;
  decltype(tessera_btl::commit) commit = nullptr;
  decltype(tessera_btl::fill) fill = nullptr;  // This may stay null.
};

// Starts every component that is willing. They last until the process exits, so later calls do nothing.
void start(const tessera_services& services, tessera_btl_deliver* deliver);

// Both throw, with the reason, if no transport reaches the peer.
void require_reachable(tessera_process peer);
Channel connect(tessera_process peer);

bool shares_memory_with(tessera_process peer);

// Whether a sleeping process is woken by whatever any transport brings.
bool all_wake_sleepers();

namespace detail {
inline constinit std::span<const decltype(tessera_btl::progress)> pollers;
}

// Returns whether any transport had something to do.
inline bool progress() {
  int worked = 0;
  for (const auto poll : detail::pollers) worked |= poll();
  return worked != 0;
}

}  // namespace tessera::btl

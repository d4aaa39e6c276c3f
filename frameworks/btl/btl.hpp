// The btl framework: starts the transports, and picks one for each peer.
#pragma once

#include <tessera/btl.h>
#include <tessera/services.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace tessera::btl {

// The way to one peer.
struct Channel {
  tessera_btl_endpoint* endpoint = nullptr;
  decltype(tessera_btl::reserve) reserve = nullptr;
  decltype(tessera_btl::commit) commit = nullptr;
  decltype(tessera_btl::fill) fill = nullptr;  // These may stay null.
  decltype(tessera_btl::commit_lazily) commit_lazily = nullptr;
  decltype(tessera_btl::send_directly) send_directly = nullptr;
  const tessera_btl* table = nullptr;  // For what is off the fast path. Entries that it lacks are null.
  std::string_view name{};
};

// Starts every component that is willing. They last until the process exits, so later calls do nothing.
void start(const tessera_services& services, const tessera_btl_host& host);

// Before processes of other jobs are met: starts the btls that had nobody to talk to.
void prepare_for_remote_jobs();
bool offers_shared_memory();
// For when shared memory does not reach some of them: starts the networks, and opens them to other hosts.
void reach_further();
void forget(tessera_process peer);

// Both throw, with the reason, if no transport reaches the peer.
void require_reachable(tessera_process peer);
Channel connect(tessera_process peer);

// The running btl of the highest priority that has put and get, with no endpoint; or one with no table.
Channel one_sided_transport();

bool shares_memory_with(tessera_process peer);

// Whether a sleeping process is woken by whatever any transport brings.
bool all_wake_sleepers();

// What has gone through networks. Unless `certain`, a message may be in flight whatever the counts are.
struct TrafficCount {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  bool certain = true;
};
TrafficCount count_traffic();

// Whether the process could exit now without harm to what it has sent. Ask again after more progress.
bool settle();

namespace detail {
inline constinit std::span<const decltype(tessera_btl::progress)> pollers;
inline constinit std::span<const decltype(tessera_btl::flush)> flushers;
}  // namespace detail

// Lets go of the frames that were committed lazily.
inline void flush() {
  for (const auto flush_transport : detail::flushers) flush_transport();
}

// Returns whether any transport had something to do.
inline bool progress() {
  int worked = 0;
  for (const auto poll : detail::pollers) worked |= poll();
  return worked != 0;
}

}  // namespace tessera::btl

#include "silence.hpp"

#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

#include <algorithm>

namespace tessera::tcp {
namespace {

const plugin::Param<int> limit_in_seconds{
    "silence_limit",
    45,
    "Seconds after which a host that does not answer counts as lost. It must be the same on all ranks",
    {.minimum = 3, .maximum = 86400}};

int queued_bytes(const Descriptor& socket, unsigned long queue) {
  int bytes = 0;
  ioctl(socket.get(), queue, &bytes);
  return bytes;
}

}  // namespace

Clock::duration silence_limit() { return std::chrono::seconds{*limit_in_seconds}; }

void keep_alive(const Descriptor& socket) {
  const int idle_seconds = limit_in_seconds / 3;
  const int probe_seconds = std::max(1, limit_in_seconds / 9);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, idle_seconds);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, probe_seconds);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, (limit_in_seconds - idle_seconds) / probe_seconds);
}

int unacknowledged_bytes(const Descriptor& socket) { return queued_bytes(socket, SIOCOUTQ); }

bool SilenceDetector::is_silent(const Descriptor& socket, Time now) {
  tcp_info state{};
  socklen_t length = sizeof state;
  getsockopt(socket.get(), IPPROTO_TCP, TCP_INFO, &state, &length);
  const bool is_counted = state.tcpi_segs_in != 0;  // Old kernels and some sandboxes leave it out.
  const bool has_sent = std::exchange(segments_, state.tcpi_segs_in) != state.tcpi_segs_in;
  // A peer that waits for room here probes ever more seldom, so its silence proves nothing.
  if (!is_counted || has_sent || queued_bytes(socket, SIOCINQ) > 0) last_heard_ = now;
  return now - last_heard_ >= silence_limit() && unacknowledged_bytes(socket) > 0;
}

}  // namespace tessera::tcp

// Notices when a peer's host has dropped off the network, without any help from the peer's process.
//
// Both kernels probe an idle connection, and give it up in time. With data under way they keep trying for a
// quarter of an hour. TCP_USER_TIMEOUT would shorten that, but it also ends the connection to a live peer
// that computes while its buffers are full. Such a peer's kernel still sends its probes, so here a host
// counts as silent only if no segment at all has come from it.
#pragma once

#include "socket.hpp"

namespace tessera::tcp {

inline constexpr int checks_per_silence_limit = 20;

Clock::duration silence_limit();

// Every socket needs this from its start, since the other end counts on its probes.
void keep_alive(const Descriptor& socket);

// Bytes that the peer's host has not acknowledged, whether they have been sent or not.
int unacknowledged_bytes(const Descriptor& socket);

class SilenceDetector {
 public:
  // Ask several times within the limit, or less often if the process has not read the socket meanwhile.
  bool is_silent(const Descriptor& socket, Time now);

 private:
  std::uint32_t segments_ = 0;
  Time last_heard_;
};

inline constexpr const char* host_is_silent =
    "its host no longer answers; check the network, or raise btl_tcp_silence_limit if such pauses are normal";

}  // namespace tessera::tcp

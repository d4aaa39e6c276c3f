// What the files of btl/tcp share.
#pragma once

#include <tessera/job.h>

#include <functional>
#include <tessera/component.hpp>
#include <tessera/sockets/event_loop.hpp>
#include <tessera/sockets/handshake.hpp>

namespace tessera::tcp {

using namespace plugin::sockets;
using plugin::Descriptor;

inline const tessera_job_services& job() { return *plugin::services().job; }

// "Tess", and the version of the wire protocol.
inline constexpr std::uint64_t protocol_mark = 0x0000000173736554;

// Between jobs, the secret of the listener's job counts.
inline Credentials credentials_of(tessera_process listener) {
  return {protocol_mark, job().secret_of(listener), job().name_of(listener)};
}

// Takes over a socket whose other end has proved to be that process.
using Established = std::function<void(tessera_process, Descriptor)>;

// Takes what the event loop's `add` or `change` has returned.
inline void require_watched(bool is_watched) {
  if (!is_watched) plugin::fatal("cannot watch a socket: %s", std::strerror(errno));
}

}  // namespace tessera::tcp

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

inline bool must_encrypt() { return job().must_encrypt() != 0; }

// "Tess", the version of the wire protocol, and whether TLS follows the handshake.
inline std::uint64_t protocol_mark(bool is_encrypted = must_encrypt()) {
  return is_encrypted ? 0x0100000173736554 : 0x0000000173736554;
}

// Between jobs, the secret of the listener's job counts.
inline Credentials credentials_of(tessera_process listener) {
  return {protocol_mark(), job().secret_of(listener), job().name_of(listener)};
}

// Takes over a socket whose other end has proved to be that process. The role is this end's.
using Established = std::function<void(tessera_process, Descriptor, Role)>;

// Takes what the event loop's `add` or `change` has returned.
inline void require_watched(bool is_watched) {
  if (!is_watched) plugin::fatal("cannot watch a socket: %s", std::strerror(errno));
}

}  // namespace tessera::tcp

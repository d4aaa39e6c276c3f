// The frames of the point-to-point protocols.
//
// An eager message travels at once, as one `whole` frame or as a `head` and its `continuation`s. It costs the
// sender credit, which returns when the message is received. All others go by rendezvous: an `offer` carries
// the envelope, the receiver answers with an `acceptance` when it has matched, and `data` frames follow.
#pragma once

#include <tessera/btl.h>

#include <bit>

#include "engine/messaging/envelope.hpp"

namespace tessera {

enum class FrameKind : std::uint32_t {
  whole,         // Envelope; the message.
  head,          // Envelope; an Announcement. Nothing with an envelope comes before its last continuation.
  continuation,  // Piece; part of the message.
  offer,         // Envelope; an Announcement.
  acceptance,    // Acceptance.
  data,          // Piece; part of the message.
  credit,        // Credit.
  retraction,    // Reference: asks to cancel an offer. No answer comes if it has been matched.
  retracted,     // Reference: the offer is cancelled.
  revocation,    // Revocation.
  exclusion,     // Nothing: some process counts the receiver as dead, so it must die.
};
static_assert(TESSERA_BTL_IS_NOTICE(static_cast<std::uint32_t>(FrameKind::credit)) &&
              TESSERA_BTL_IS_NOTICE(static_cast<std::uint32_t>(FrameKind::revocation)));

// A request's index in its own process's pool.
using RequestId = std::uint32_t;

struct Announcement {
  Count bytes;
  std::uint64_t send;
};

struct Piece {
  Count offset;
  std::uint64_t receive;
};

struct Acceptance {
  Count bytes;  // Fewer than offered if the receive's buffer is short.
  RequestId send;
  RequestId receive;
};

struct Credit {
  Count bytes;
  std::uint64_t unused = 0;
};

struct Reference {
  std::uint64_t send;
  std::uint64_t unused = 0;
};

struct Revocation {
  ContextId context;
  std::uint64_t unused = 0;
};

template <class Header>
tessera_frame_header frame_header(const Header& header) {
  return std::bit_cast<tessera_frame_header>(header);
}

// What an eager message costs: about the memory that it takes while it is unexpected.
constexpr Count credit_for(Count bytes) { return bytes + 224; }

// Takes every frame that any btl receives.
extern const tessera_btl_host frame_receiver;

}  // namespace tessera

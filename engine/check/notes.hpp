// Tells the receiver of each message how it was sent. A note goes just before the message, but only with what
// the receiver does not know yet: both ends remember the descriptions of recent sends, and a message that
// comes without a note is like the one before it.
#pragma once

#include "engine/check/findings.hpp"
#include "engine/messaging/send.hpp"

namespace tessera::check {

enum class Mode { standard, ready };

struct SendDescription {
  std::string caller;
  std::string type;
  Count item_bytes = 0;
  std::optional<Signature> item_signature;  // Nothing for MPI_PACKED, which matches anything.
  bool is_ready = false;
};

struct Note {
  std::shared_ptr<const SendDescription> send;  // Null if the sender has not told.
  std::uint64_t receipt = 0;                    // Sent back once a receive has matched; 0 for none.
};

// Before each of the program's messages.
void send_note(const Caller& caller, const Datatype& type, Mode mode, const Address& to,
               std::uint64_t receipt = 0);

// For each message that arrives, of any traffic. Only the program's own have a note.
Note take_note(Peer& from, const Envelope& envelope);

}  // namespace tessera::check

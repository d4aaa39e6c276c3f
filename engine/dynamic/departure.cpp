#include "engine/dynamic/departure.hpp"

#include "engine/p2p/outgoing.hpp"
#include "engine/p2p/receive.hpp"
#include "engine/progress/progress.hpp"
#include "frameworks/pmi/strangers.hpp"

namespace tessera {
namespace {

void drop_unreceived_messages(const Peer& from) {
  for (Message* message = unexpected_messages.oldest(); message != nullptr;) {
    Message& candidate = *std::exchange(message, unexpected_messages.after(*message));
    if (candidate.from == &from) claim(candidate);
  }
}

}  // namespace

void forget_departed() {
  if (!pmi::has_met_strangers()) return;
  move_frames();
  for (const Process stranger : pmi::known_strangers()) {
    if (pmi::is_needed(stranger)) continue;
    if (Peer* peer = find_peer(stranger)) {
      const bool has_exited = peer->is_lost || pmi::find_stranger(stranger)->has_exited();
      if (!has_exited || peer->channel.table->forget == nullptr) continue;
      drop_unreceived_messages(*peer);
      stop_sending(*peer);
      forget_peer(stranger);
    }
    btl::forget(stranger);
    pmi::forget(stranger);
  }
}

}  // namespace tessera

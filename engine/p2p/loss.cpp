#include "engine/p2p/loss.hpp"

#include <algorithm>
#include <thread>

#include "core/messages.hpp"
#include "engine/p2p/peer.hpp"
#include "frameworks/pmi/pmi.hpp"
#include "frameworks/pmi/strangers.hpp"

namespace tessera {
namespace {

// If the peer has crashed its launcher knows more, and should be the first to say so.
[[noreturn]] void end_for_want_of(Process peer, const char* reason) {
  std::this_thread::sleep_for(std::chrono::seconds{3});
  say_and_end_job(fmt::format(
      "rank {} has lost rank {}{} on {}: {}", pmi::rank(), static_cast<std::uint32_t>(peer),
      pmi::is_stranger(peer) ? " of a connected job" : "", pmi::job_services().host_name(peer), reason));
}

bool is_gone(Process stranger) {
  const Peer* peer = find_peer(stranger);
  return (peer != nullptr && peer->is_lost) || pmi::find_stranger(stranger)->has_exited();
}

}  // namespace

void on_peer_lost(Process peer, const char* reason) noexcept {
  if (Peer* known = find_peer(peer)) known->is_lost = true;
  if (reason != nullptr && (!pmi::is_stranger(peer) || pmi::is_needed(peer))) end_for_want_of(peer, reason);
}

void end_if_abandoned() {
  pmi::end_if_abandoned();
  for (const Process process : pmi::known_strangers()) {
    const pmi::Stranger& stranger = *pmi::find_stranger(process);
    if (pmi::is_needed(process) && stranger.memory != nullptr && stranger.has_exited() &&
        stranger.record().state != TESSERA_RANK_FINALIZED)
      end_for_want_of(process, "that process has ended without calling MPI_Finalize");
  }
}

bool strangers_may_help() {
  return pmi::has_met_strangers() && std::ranges::any_of(pmi::known_strangers(), [](Process stranger) {
           return pmi::is_needed(stranger) && !is_gone(stranger);
         });
}

}  // namespace tessera

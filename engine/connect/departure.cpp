#include "engine/connect/departure.hpp"

#include "engine/messaging/outgoing.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/messaging/receive.hpp"
#include "runtime/remote_jobs.hpp"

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
  if (!runtime::knows_remote_jobs()) return;
  move_frames();
  for (const Process process : runtime::remote_job_processes()) {
    if (runtime::is_needed(process)) continue;
    if (Peer* peer = find_peer(process)) {
      const bool has_exited = peer->is_lost || runtime::find_remote_job_process(process)->has_exited();
      if (!has_exited || peer->channel.table->forget == nullptr) continue;
      drop_unreceived_messages(*peer);
      stop_sending(*peer);
      forget_peer(process);
    }
    btl::forget(process);
    runtime::forget(process);
  }
}

}  // namespace tessera

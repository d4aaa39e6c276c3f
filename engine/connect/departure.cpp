#include "engine/connect/departure.hpp"

#include "engine/messaging/progress.hpp"
#include "runtime/remote_jobs.hpp"

namespace tessera {

void forget_departed() {
  if (!runtime::knows_remote_jobs()) return;
  move_frames();
  for (const Process process : runtime::remote_job_processes()) {
    if (runtime::is_needed(process)) continue;
    if (Peer* peer = main_worker().find_peer(process)) {
      const bool has_exited = peer->is_lost || runtime::find_remote_job_process(process)->has_exited();
      if (!has_exited || peer->channel.table->forget == nullptr) continue;
      main_worker().forget_peer(process);
    }
    main_worker().transports.forget(process);
    runtime::forget(process);
  }
}

}  // namespace tessera

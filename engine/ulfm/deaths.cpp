#include "engine/ulfm/deaths.hpp"

#include <unordered_set>

#include "core/base/immortal.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/ulfm/revocation.hpp"
#include "engine/ulfm/sentry.hpp"
#include "engine/ulfm/trouble.hpp"
#include "runtime/failures.hpp"
#include "runtime/job.hpp"

namespace tessera::fault {
namespace {

struct Dead {
  std::vector<Process> in_order;
  std::unordered_set<Process> all;
  std::unordered_set<Process> excluded;  // And not yet known to be dead.
};

Dead& dead() {
  static Immortal<Dead> instance;
  return *instance;
}

// What it sent while it lived can still be received. Others may keep sending, so this has a bound.
void take_in_last_words() {
  constexpr int most_looks = 1000;
  for (int look = 0; look < most_looks && move_frames(); ++look) continue;
}

}  // namespace

std::span<const Process> dead_processes() { return dead().in_order; }

bool is_dead(Process process) { return any_deaths && dead().all.contains(process); }

void declare_dead(Process process) {
  if (is_dead(process)) return;
  take_in_last_words();
  dead().all.insert(process);
  dead().in_order.push_back(process);
  dead().excluded.erase(process);
  any_deaths = true;

  // From here on no transport touches a buffer for it, so its requests may end.
  Peer* peer = find_peer(process);
  if (peer != nullptr) peer->bury();
  btl::forget(process);
  spread_trouble();
  repeat_revocations();
}

void exclude(Process process) {
  if (process == static_cast<Process>(runtime::rank())) on_exclusion();
  if (is_dead(process) || !dead().excluded.insert(process).second) return;
  peer_of(process).send_control(FrameKind::exclusion, {});
  look_for_losses();
}

bool is_excluded(Process process) { return is_dead(process) || dead().excluded.contains(process); }

void on_exclusion() {
  runtime::die(
      fmt::format("rank {} on {} ends, because another process has lost its connection to it, and the "
                  "others go on as if it had died",
                  runtime::rank(), runtime::host_name()));
}

}  // namespace tessera::fault

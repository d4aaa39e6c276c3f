#include "engine/fault/deaths.hpp"

#include <unordered_set>

#include "core/immortal.hpp"
#include "engine/fault/revocation.hpp"
#include "engine/fault/trouble.hpp"
#include "engine/progress/progress.hpp"

namespace tessera::fault {
namespace {

struct Dead {
  std::vector<Process> in_order;
  std::unordered_set<Process> all;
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
  any_deaths = true;

  // From here on no transport touches a buffer for it, so its requests may end.
  Peer* peer = find_peer(process);
  if (peer != nullptr) peer->bury();
  btl::forget(process);
  spread_trouble();
  repeat_revocations();
}

}  // namespace tessera::fault

#include "engine/fault/revocation.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/immortal.hpp"
#include "engine/fault/deaths.hpp"
#include "engine/fault/sentry.hpp"
#include "engine/fault/trouble.hpp"
#include "engine/object/live.hpp"
#include "engine/progress/progress.hpp"

namespace tessera::fault {
namespace {

struct Revocations {
  std::unordered_set<ContextId> known;
  std::vector<ContextId> news;
};

Revocations& revocations() {
  static Immortal<Revocations> instance;
  return *instance;
}

void tell(Communicator& communicator, Rank rank) {
  const Process process = communicator.everyone().group().process(rank);
  if (is_dead(process)) return;
  peer_of(process).send_control(FrameKind::revocation,
                                frame_header(Revocation{communicator.context(Traffic::user)}));
}

template <class Wanted>
void pass_on(Wanted is_wanted) {
  for_each_live<Communicator>([&](Communicator& communicator) {
    if (!is_wanted(communicator.context(Traffic::user))) return;
    for (const Rank rank : live_neighbours(communicator.everyone().group())) tell(communicator, rank);
  });
}

}  // namespace

// It tells all itself, since those who have freed the communicator pass nothing on.
void revoke(Communicator& communicator) {
  if (!revocations().known.insert(communicator.context(Traffic::user)).second) return;
  spread_trouble();
  const Communicator& everyone = communicator.everyone();
  for (Rank rank = 0; rank < everyone.size; ++rank)
    if (rank != everyone.rank) tell(communicator, rank);
  move_frames();
}

void on_revocation(ContextId context) {
  if (was_revoked(context)) return;
  revocations().news.push_back(context);
  post_sentry();
}

bool take_revocations() {
  if (revocations().news.empty()) return false;
  const std::vector<ContextId> news = std::exchange(revocations().news, {});
  revocations().known.insert(news.begin(), news.end());
  spread_trouble();
  pass_on([&](ContextId context) { return std::ranges::count(news, context) > 0; });
  return true;
}

bool was_revoked(ContextId context) { return revocations().known.contains(context); }

void repeat_revocations() { pass_on(was_revoked); }

std::vector<Rank> live_neighbours(const Group& group) {
  std::vector<Rank> live;
  for (Rank rank = 0; rank < group.size(); ++rank)
    if (!is_dead(group.process(rank))) live.push_back(rank);
  const std::size_t own = std::ranges::find(live, group.own_rank()) - live.begin();
  std::vector<Rank> neighbours;
  for (std::size_t distance = 1; distance < live.size(); distance *= 2)
    for (const std::size_t place : {own + distance, own + live.size() - distance})
      if (std::ranges::count(neighbours, live[place % live.size()]) == 0)
        neighbours.push_back(live[place % live.size()]);
  return neighbours;
}

}  // namespace tessera::fault

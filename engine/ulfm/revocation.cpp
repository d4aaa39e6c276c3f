#include "engine/ulfm/revocation.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "core/base/immortal.hpp"
#include "core/base/live.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/ulfm/deaths.hpp"
#include "engine/ulfm/sentry.hpp"
#include "engine/ulfm/trouble.hpp"

namespace tessera::fault {
namespace {

struct Revocations {
  // For each, how many had been learnt of when its communicator was last seen. One that never was may be yet
  // to be made.
  std::unordered_map<ContextId, std::optional<std::uint64_t>> known;
  std::uint64_t count = 0;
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

// A revocation outlasts its communicator for a while, so that its repetitions are recognised.
void forget_old_revocations() {
  constexpr std::uint64_t remembered = 256;
  for_each_live<Communicator>([](const Communicator& communicator) {
    const auto found = revocations().known.find(communicator.context(Traffic::user));
    if (found != revocations().known.end()) found->second = revocations().count;
  });
  if (++revocations().count % remembered == 0)
    std::erase_if(revocations().known, [](const auto& entry) {
      return entry.second && *entry.second + remembered < revocations().count;
    });
}

// Returns whether it is news.
bool record(ContextId context) {
  if (!revocations().known.try_emplace(context).second) return false;
  spread_trouble();
  forget_old_revocations();
  return true;
}

void record_and_pass_on(ContextId context) {
  if (record(context)) pass_on([context](ContextId other) { return other == context; });
}

}  // namespace

// It tells all itself, since those who have freed the communicator pass nothing on.
void revoke(Communicator& communicator) {
  if (!record(communicator.context(Traffic::user))) return;
  const Communicator& everyone = communicator.everyone();
  for (Rank rank = 0; rank < everyone.size; ++rank)
    if (rank != everyone.rank) tell(communicator, rank);
  move_frames();
}

void revoke_through_neighbours(Communicator& communicator) {
  record_and_pass_on(communicator.context(Traffic::user));
  move_frames();
}

void on_revocation(ContextId context) {
  if (was_revoked(context)) return;
  revocations().news.push_back(context);
  post_sentry();
}

bool take_revocations() {
  if (revocations().news.empty()) return false;
  for (const ContextId context : std::exchange(revocations().news, {})) record_and_pass_on(context);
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

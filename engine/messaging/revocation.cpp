#include "engine/messaging/revocation.hpp"

#include <algorithm>

#include "core/base/live.hpp"
#include "engine/messaging/worker.hpp"
#include "runtime/messages.hpp"

namespace tessera {
namespace {

void send_revocation(Communicator& communicator, Rank rank) {
  Worker& worker = communicator.worker();
  const Process process = communicator.everyone().group().process(rank);
  if (worker.failures.is_dead(process)) return;
  worker.peer_of(process).send_control(FrameKind::revocation,
                                       frame_header(Revocation{communicator.context(Traffic::user)}));
}

template <class Wanted>
void pass_on(const Worker& worker, Wanted is_wanted) {
  for_each_live<Communicator>([&](Communicator& communicator) {
    if (&communicator.worker() != &worker || !is_wanted(communicator.context(Traffic::user))) return;
    for (const Rank rank : live_neighbours(communicator.everyone())) send_revocation(communicator, rank);
  });
}

// Requests cannot be ended from within a btl's progress, so that waits for the next step of the activities.
class ArrivedRevocation final : public Activity {
 public:
  ArrivedRevocation(Process self, ContextId context) : self_{self}, context_{context} {}

  Step advance(Request&) override try {
    // A communicator's carriers on the other workers fail at the same moment.
    for_each_worker([&](Worker& worker) {
      if (worker.self() == self_) worker.revocations.record_and_pass_on(context_);
    });
    return Step::done;
  } catch (const std::exception& error) {  // Others would wait for ever.
    say_and_end_job(fmt::format("cannot pass on a revocation: {}", error.what()));
  }

 private:
  Process self_;
  ContextId context_;
};

}  // namespace

bool Revocations::record(ContextId context) {
  if (!known_.try_emplace(context).second) return false;
  worker_.failures.apply();
  forget_old();
  return true;
}

void Revocations::record_and_pass_on(ContextId context) {
  if (record(context)) pass_on(worker_, [context](ContextId other) { return other == context; });
}

void Revocations::on_frame(ContextId context) {
  if (!contains(context))
    worker_.start_activity(std::make_unique<ArrivedRevocation>(worker_.self(), context));
}

void Revocations::repeat() {
  pass_on(worker_, [this](ContextId context) { return contains(context); });
}

// A revocation outlasts its communicator for a while, so that its repetitions are recognised.
void Revocations::forget_old() {
  constexpr std::uint64_t remembered = 256;
  for_each_live<Communicator>([this](const Communicator& communicator) {
    const auto found = known_.find(communicator.context(Traffic::user));
    if (found != known_.end()) found->second = count_;
  });
  if (++count_ % remembered == 0)
    std::erase_if(known_,
                  [this](const auto& entry) { return entry.second && *entry.second + remembered < count_; });
}

// The caller tells all itself, since those who have freed the communicator pass nothing on.
void revoke(Communicator& communicator) {
  if (communicator.spread) {
    for (const Ref<Communicator>& carrier : communicator.spread->carriers)
      if (carrier) revoke(*carrier);
  }
  if (!communicator.worker().revocations.record(communicator.context(Traffic::user))) return;
  const Communicator& everyone = communicator.everyone();
  for (Rank rank = 0; rank < everyone.size; ++rank)
    if (rank != everyone.rank) send_revocation(communicator, rank);
  communicator.worker().move_frames();
}

void revoke_through_neighbours(Communicator& communicator) {
  communicator.worker().revocations.record_and_pass_on(communicator.context(Traffic::user));
  communicator.worker().move_frames();
}

std::vector<Rank> live_neighbours(const Communicator& communicator) {
  const Group& group = communicator.group();
  std::vector<Rank> live;
  for (Rank rank = 0; rank < group.size(); ++rank)
    if (!communicator.worker().failures.is_dead(group.process(rank))) live.push_back(rank);
  const std::size_t own = std::ranges::find(live, group.own_rank()) - live.begin();
  std::vector<Rank> neighbours;
  for (std::size_t distance = 1; distance < live.size(); distance *= 2)
    for (const std::size_t place : {own + distance, own + live.size() - distance})
      if (std::ranges::count(neighbours, live[place % live.size()]) == 0)
        neighbours.push_back(live[place % live.size()]);
  return neighbours;
}

}  // namespace tessera

#include "engine/messaging/revocation.hpp"

#include "core/base/live.hpp"
#include "engine/messaging/protocol/overlays.hpp"
#include "engine/messaging/worker.hpp"
#include "runtime/messages.hpp"

namespace tessera {
namespace {

using Purpose = Revocation::Purpose;

// Whether the news must get through by neighbours alone. Otherwise whoever revokes also tells all members: in
// a small group that costs little, and the members of a session's group or of a remote job may have exited,
// and cannot refuse.
bool relies_on_neighbours(Communicator& communicator) {
  constexpr int most_told_directly = 32;
  const Communicator& everyone = communicator.everyone();
  return everyone.size > most_told_directly && everyone.session() == world_model &&
         !everyone.group().has_remote_jobs();
}

void send_revocation(Worker& worker, Process to, const Revocation& frame) {
  if (!worker.failures.is_dead(to))
    worker.peer_of(to).send_control(FrameKind::revocation, frame_header(frame));
}

// Requests cannot be ended from within a btl's progress, so that waits for the next step of the activities.
class ArrivedRevocation final : public Activity {
 public:
  ArrivedRevocation(Worker& worker, Process sender, const Revocation& frame)
      : worker_{worker}, sender_{sender}, frame_{frame} {}

  Step advance(Request&) override try {
    if (frame_.purpose == Purpose::refuse) {
      worker_.revocations.pass_on_for(sender_, frame_.context);
      return Step::done;
    }
    // A communicator's carriers on the other workers fail at the same moment.
    for_each_worker([&](Worker& worker) {
      if (worker.self() == worker_.self()) worker.revocations.record_and_pass_on(frame_.context);
    });
    if (frame_.purpose == Purpose::ask_to_pass_on && !worker_.revocations.knows_members(frame_.context))
      send_revocation(worker_, sender_, {frame_.context, Purpose::refuse});
    return Step::done;
  } catch (const std::exception& error) {  // Others would wait for ever.
    say_and_end_job(fmt::format("cannot pass on a revocation: {}", error.what()));
  }

 private:
  Worker& worker_;
  Process sender_;
  Revocation frame_;
};

}  // namespace

bool Revocations::record_and_pass_on(ContextId context) {
  if (!known_.try_emplace(context).second) return false;
  worker_.failures.apply();
  forget_old();
  for_each_live<Communicator>([&](Communicator& communicator) {
    if (&communicator.worker() == &worker_ && communicator.context(Traffic::user) == context)
      pass_on(communicator);
  });
  return true;
}

void Revocations::pass_on(Communicator& communicator) {
  const ContextId context = communicator.context(Traffic::user);
  const Group& members = communicator.everyone().group();
  Known& known = known_.at(context);
  if (relies_on_neighbours(communicator)) known.members = members;
  tell_neighbours_of(members.own_rank(), members, context, known);
}

void Revocations::pass_on_for(Process refuser, ContextId context) {
  const auto found = known_.find(context);
  if (found == known_.end() || worker_.failures.is_dead(refuser)) return;
  const Group& members = *found->second.members;
  tell_neighbours_of(members.rank_of(refuser), members, context, found->second);
}

void Revocations::tell_neighbours_of(Rank rank, const Group& members, ContextId context, Known& known) {
  const Revocation frame{context, known.members ? Purpose::ask_to_pass_on : Purpose::tell};
  for (const Rank neighbour :
       neighbours_in_graph(rank, members.size(), worker_.failures.dead_ranks_of(members)))
    if (neighbour != members.own_rank() && known.told.insert(neighbour).second)
      send_revocation(worker_, members.process(neighbour), frame);
}

void Revocations::tell_the_rest(Communicator& communicator) {
  const ContextId context = communicator.context(Traffic::user);
  const Group& members = communicator.everyone().group();
  for (Rank rank = 0; rank < members.size(); ++rank)
    if (rank != members.own_rank() && !known_.at(context).told.contains(rank))
      send_revocation(worker_, members.process(rank), {context});
}

void Revocations::on_frame(Process sender, const Revocation& frame) {
  const bool is_dealt_with =
      contains(frame.context) && (frame.purpose == Purpose::tell || knows_members(frame.context));
  if (frame.purpose == Purpose::refuse || !is_dealt_with)
    worker_.start_activity(std::make_unique<ArrivedRevocation>(worker_, sender, frame));
}

void Revocations::repeat() {
  for (auto& [context, known] : known_) known.told.clear();
  for_each_live<Communicator>([&](Communicator& communicator) {
    if (&communicator.worker() == &worker_ && contains(communicator.context(Traffic::user)))
      pass_on(communicator);
  });
}

// A revocation outlasts its communicator for a while, so that its repetitions are recognised.
void Revocations::forget_old() {
  constexpr std::uint64_t remembered = 256;
  for_each_live<Communicator>([this](Communicator& communicator) {
    const auto found = known_.find(communicator.context(Traffic::user));
    if (found != known_.end()) found->second.last_seen = count_;
  });
  if (++count_ % remembered == 0)
    std::erase_if(known_, [this](const auto& entry) {
      return entry.second.last_seen && *entry.second.last_seen + remembered < count_;
    });
}

void revoke(Communicator& communicator) {
  if (communicator.spread) {
    for (const Ref<Communicator>& carrier : communicator.spread->carriers)
      if (carrier) revoke(*carrier);
  }
  Worker& worker = communicator.worker();
  const ContextId context = communicator.context(Traffic::user);
  // The result of a failed MPI_Comm_idup may have no id. Recording id 0 would revoke every communicator whose
  // `revoked_with` is unset.
  if (context == ContextId{}) {
    communicator.is_revoked = communicator.has_failure = true;
    return;
  }
  if (!worker.revocations.record_and_pass_on(context)) return;
  if (!relies_on_neighbours(communicator)) worker.revocations.tell_the_rest(communicator);
  worker.move_frames();
}

void revoke_through_neighbours(Communicator& communicator) {
  communicator.worker().revocations.record_and_pass_on(communicator.context(Traffic::user));
  communicator.worker().move_frames();
}

}  // namespace tessera

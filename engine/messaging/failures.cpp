#include "engine/messaging/failures.hpp"

#include <algorithm>

#include "core/base/live.hpp"
#include "engine/messaging/cancel.hpp"
#include "engine/messaging/failure_monitor.hpp"
#include "engine/messaging/worker.hpp"

namespace tessera {
namespace {

using Stage = Request::Stage;

bool is_dead(const Communicator& communicator, Rank peer) {
  return communicator.worker().failures.is_dead(communicator.peers().process(peer));
}

// Data that is on its way between two live processes is left to arrive.
void end_if_it_cannot_finish(Request& request) {
  const Communicator& communicator = *request.communicator;
  const Rank peer = request.stage >= Stage::queued   ? request.destination
                    : request.stage == Stage::posted ? request.envelope.source
                                                     : request.outcome.source;
  const int error = transfer_error(communicator, peer, traffic_of(request.envelope.context));
  if (error == MPI_SUCCESS) return;

  if (request.stage == Stage::posted) {
    communicator.worker().posted.remove(request);
  } else if (request.stage == Stage::queued) {
    request.peer->backlog.erase(request.peer->backlog.iterator_to(request));
  } else if (!is_dead(communicator, peer)) {
    // An announced send ends only when its receiver has answered the cancel or cleared the send.
    if (request.stage == Stage::announced && std::exchange(request.outcome.error, error) == MPI_SUCCESS)
      cancel_transfer(request);
    return;
  }
  request.finish_with_error(error);
}

// A request to send is kept, since its sender waits for the answer to its cancel.
void drop_revoked_messages(Worker& worker, const std::unordered_set<ContextId>& revoked_with_others) {
  worker.unexpected.drop_if([&](const Message& message) {
    const ContextId context = without_traffic(message.envelope.context);
    const bool is_unwanted = !message.is_rendezvous && message.arrived == message.bytes &&
                             (worker.revocations.contains(context) || revoked_with_others.contains(context));
    if (is_unwanted) message.from->refund(message.bytes);
    return is_unwanted;
  });
}

}  // namespace

void Failures::mark_failed(Process process) {
  if (is_dead(process)) return;
  // First take in what the process sent before it died. Others may keep sending, so the polls are limited.
  constexpr int most_polls = 1000;
  for (int polls = 0; polls < most_polls && worker_.move_frames(); ++polls) continue;

  dead_.insert(process);
  in_order_.push_back(process);
  excluded_.erase(process);
  any_deaths_ = true;

  // From here on no transport touches a buffer for that process, so the requests with it may end.
  if (Peer* peer = worker_.find_peer(process)) peer->mark_failed();
  worker_.transports.forget(process);
  accelerator::unmap_all_of(process);
  apply();
  worker_.revocations.repeat();
}

std::set<Rank> Failures::dead_ranks_of(const Group& group) const {
  std::set<Rank> ranks;
  for (const Process process : in_order_)
    if (const Rank rank = group.rank_of(process); rank != MPI_UNDEFINED) ranks.insert(rank);
  return ranks;
}

void Failures::exclude(Process process) {
  if (process == worker_.self()) die_of_exclusion();
  if (is_dead(process) || !excluded_.insert(process).second) return;
  worker_.peer_of(process).send_control(FrameKind::exclusion, {});
  check_for_silent_losses(worker_);
}

void Failures::apply() {
  any_applied_ = true;
  std::unordered_set<ContextId> revoked_with_others;
  for_each_live<Communicator>([&](Communicator& communicator) {
    if (&communicator.worker() != &worker_) return;
    mark(communicator);
    if (worker_.revocations.contains(communicator.revoked_with))
      revoked_with_others.insert(communicator.context(Traffic::user));
  });
  for_each_live<Request>([&](Request& request) {
    if (request.stage != Stage::none && request.communicator->has_failure &&
        &request.communicator->worker() == &worker_)
      end_if_it_cannot_finish(request);
  });
  worker_.device_transfers.forget_ended();
  drop_revoked_messages(worker_, revoked_with_others);
}

// The parts of an intercommunicator fail with it, since its collectives use them.
void Failures::mark_slowly(Communicator& communicator) const {
  const Revocations& revocations = worker_.revocations;
  communicator.is_revoked |= revocations.contains(communicator.context(Traffic::user)) ||
                             revocations.contains(communicator.revoked_with);
  communicator.has_failure |= communicator.is_revoked || !dead_members(communicator).empty();
  if (!communicator.is_inter()) return;
  for (Communicator* part : {communicator.bridge().local.get(), communicator.bridge().both.get()}) {
    part->is_revoked |= communicator.is_revoked;
    part->has_failure |= communicator.has_failure;
  }
}

int transfer_error(const Communicator& communicator, Rank peer, Traffic traffic) {
  if (communicator.is_revoked && traffic != Traffic::agreement) return MPIX_ERR_REVOKED;
  if (peer == MPI_PROC_NULL) return MPI_SUCCESS;
  // A rank in a collective waits for others who may have left it because of any death.
  if (traffic == Traffic::collective || traffic == Traffic::bootstrap) return MPIX_ERR_PROC_FAILED;
  return peer != MPI_ANY_SOURCE && is_dead(communicator, peer) ? MPIX_ERR_PROC_FAILED : MPI_SUCCESS;
}

void throw_if_failed(const Communicator& communicator) {
  if (communicator.is_revoked) fail(MPIX_ERR_REVOKED, "{} has been revoked", communicator.describe());
  if (communicator.has_failure)
    fail(MPIX_ERR_PROC_FAILED, "a process of {} has died; MPIX_Comm_shrink gives one of the survivors",
         communicator.describe());
}

bool has_data_in_flight(const Communicator& communicator) {
  const auto is_part = [&](const Communicator* other) {
    return other == &communicator || (communicator.is_inter() && other == communicator.bridge().local.get());
  };
  bool found = false;
  for_each_live<Request>([&](const Request& request) {
    found |= (request.stage == Stage::receiving || request.stage == Stage::sending) &&
             is_part(request.communicator.get()) &&
             traffic_of(request.envelope.context) == Traffic::collective;
  });
  return found;
}

std::vector<Process> dead_members(const Communicator& communicator) {
  std::vector<Process> members;
  for (const Process dead : communicator.worker().failures.dead_processes())
    if (communicator.group().rank_of(dead) != MPI_UNDEFINED ||
        communicator.peers().rank_of(dead) != MPI_UNDEFINED)
      members.push_back(dead);
  return members;
}

bool interrupts_wildcards(const Communicator& communicator) {
  const std::vector<Process> dead = dead_members(communicator);
  return std::any_of(dead.begin() + communicator.deaths_acknowledged, dead.end(),
                     [&](Process process) { return communicator.peers().rank_of(process) != MPI_UNDEFINED; });
}

void fail_interrupted(const Request& receive) {
  Request& posted = Request::with_id(receive.id());
  posted.communicator->worker().posted.remove(posted);
  posted.finish_with_error(MPIX_ERR_PROC_FAILED);
}

}  // namespace tessera

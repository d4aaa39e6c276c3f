#include "engine/ulfm/trouble.hpp"

#include <algorithm>

#include "core/base/live.hpp"
#include "engine/messaging/cancel.hpp"
#include "engine/messaging/outgoing.hpp"
#include "engine/messaging/receive.hpp"
#include "engine/ulfm/deaths.hpp"
#include "engine/ulfm/revocation.hpp"

namespace tessera::fault {
namespace {

using Stage = Request::Stage;

bool is_member(const Communicator& communicator, Process process) {
  return communicator.group().rank_of(process) != MPI_UNDEFINED ||
         communicator.peers().rank_of(process) != MPI_UNDEFINED;
}

// The parts of an intercommunicator share its fate, since its collectives use them.
void mark(Communicator& communicator) {
  communicator.is_revoked |=
      was_revoked(communicator.context(Traffic::user)) || was_revoked(communicator.revoked_with);
  communicator.is_troubled |=
      communicator.is_revoked ||
      std::ranges::any_of(dead_processes(), [&](Process dead) { return is_member(communicator, dead); });
  if (!communicator.is_inter()) return;
  for (Communicator* part : {communicator.bridge().local.get(), communicator.bridge().both.get()}) {
    part->is_revoked |= communicator.is_revoked;
    part->is_troubled |= communicator.is_troubled;
  }
}

void fail_transfer(Request& request, int error_class) {
  request.outcome.error = error_class;
  request.finish();
}

// Data that is on its way between two live processes is left to arrive.
void end_if_hopeless(Request& request) {
  if (request.stage == Stage::none || !request.communicator || !request.communicator->is_troubled) return;
  const Communicator& communicator = *request.communicator;
  const bool is_send = request.stage >= Stage::queued;
  const Rank peer = is_send                          ? request.destination
                    : request.stage == Stage::posted ? request.envelope.source
                                                     : request.outcome.source;
  const int error =
      trouble_with(communicator, peer, traffic_of(request.envelope.context), request.envelope.tag);
  if (error == MPI_SUCCESS) return;

  if (request.stage == Stage::posted) {
    posted_receives.remove(request);
  } else if (request.stage == Stage::queued) {
    request.peer->backlog.remove(request);
  } else if (!is_dead(communicator.peers().process(peer))) {
    // An offer ends when its receiver has answered, whichever way.
    if (request.stage == Stage::offered && std::exchange(request.outcome.error, error) == MPI_SUCCESS)
      cancel_transfer(request);
    return;
  }
  fail_transfer(request, error);
}

// An offer is kept, since its sender waits for the answer to its retraction.
void drop_if_unwanted(Message& message) {
  if (message.is_offer || message.arrived < message.bytes ||
      !was_revoked(without_traffic(message.envelope.context)))
    return;
  message.from->refund(message.bytes);
  claim(message);
}

}  // namespace

int trouble_with(const Communicator& communicator, Rank peer, Traffic traffic, Tag tag) {
  if (communicator.is_revoked && !(traffic == Traffic::one_sided && tag == agreement_tag))
    return MPIX_ERR_REVOKED;
  if (peer == MPI_PROC_NULL) return MPI_SUCCESS;
  // A rank in a collective waits for others who may have left it because of any death.
  if (traffic == Traffic::collective || traffic == Traffic::setup) return MPIX_ERR_PROC_FAILED;
  return peer != MPI_ANY_SOURCE && is_dead(communicator.peers().process(peer)) ? MPIX_ERR_PROC_FAILED
                                                                               : MPI_SUCCESS;
}

void refuse_if_troubled(const Communicator& communicator) {
  if (communicator.is_revoked) fail(MPIX_ERR_REVOKED, "{} has been revoked", communicator.describe());
  if (communicator.is_troubled)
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

std::vector<Process> dead_members(Communicator& communicator) {
  std::vector<Process> members;
  for (const Process dead : dead_processes())
    if (is_member(communicator, dead)) members.push_back(dead);
  return members;
}

bool interrupts_wildcards(const Communicator& communicator) {
  int members = 0;
  for (const Process dead : dead_processes())
    if (is_member(communicator, dead) && members++ >= communicator.deaths_acknowledged &&
        communicator.peers().rank_of(dead) != MPI_UNDEFINED)
      return true;
  return false;
}

bool is_interrupted(const Request& request) {
  return request.stage == Stage::posted && request.envelope.source == MPI_ANY_SOURCE &&
         request.communicator->is_troubled && interrupts_wildcards(*request.communicator);
}

bool fail_if_interrupted(const Request& request) {
  if (!is_interrupted(request)) return false;
  Request& receive = Request::with_id(request.id());
  posted_receives.remove(receive);
  fail_transfer(receive, MPIX_ERR_PROC_FAILED);
  return true;
}

void spread_trouble() {
  Communicator::on_identified = mark;
  for_each_live<Communicator>(mark);
  for_each_live<Request>(end_if_hopeless);
  for (Message* message = unexpected_messages.oldest(); message != nullptr;)
    drop_if_unwanted(*std::exchange(message, unexpected_messages.after(*message)));
}

}  // namespace tessera::fault

#include "engine/ulfm/recovery.hpp"

#include <algorithm>

#include "engine/agreement/agreement.hpp"
#include "engine/comm/create.hpp"
#include "engine/comm/intercommunicator.hpp"

namespace tessera::ulfm {
namespace {

Ref<Group> survivors_of(const Group& group, const Group& everyone, const Decision& decision) {
  return subgroup_where(group, [&](Rank rank) {
    return !std::ranges::binary_search(decision.dead, everyone.rank_of(group.process(rank)));
  });
}

// Null for an intercommunicator whose remote group has no survivor.
Ref<Communicator> shrunk(Communicator& communicator, const Decision& decision) {
  const Group& everyone = communicator.everyone().group();
  ContextBlock contexts = decision.contexts;
  Ref<Communicator> all = derive(communicator, survivors_of(everyone, everyone, decision), contexts.take());
  if (!communicator.is_inter()) {
    all->spare_contexts = contexts;
    return all;
  }
  const Ref<Group> remote = survivors_of(communicator.peers(), everyone, decision);
  if (remote->size() == 0) return nullptr;
  return make_intercommunicator(*all, *survivors_of(communicator.group(), everyone, decision), *remote,
                                contexts);
}

}  // namespace

Ref<Request> start_agree(Communicator& communicator, int& flag) {
  const int side = communicator.is_inter() && communicator.bridge().local_is_first ? 1 : 0;
  return start_agreement(communicator, flag, [&flag, side](const Decision& decision) {
    flag = decision.flags[side];
    return decision.all_deaths_acknowledged ? MPI_SUCCESS : MPIX_ERR_PROC_FAILED;
  });
}

// The request keeps the communicator alive.
Ref<Request> start_shrink(Communicator& communicator, std::function<void(Ref<Communicator>)> deliver) {
  return start_agreement(communicator, 0,
                         [&communicator, deliver = std::move(deliver)](const Decision& decision) {
                           deliver(shrunk(communicator, decision));
                           return MPI_SUCCESS;
                         });
}

Ref<Group> failed_group(Communicator& communicator) {
  return make_group(dead_members(communicator), communicator.session());
}

Ref<Group> acknowledged_group(Communicator& communicator) {
  std::vector<Process> dead = dead_members(communicator);
  dead.resize(communicator.deaths_acknowledged);
  return make_group(std::move(dead), communicator.session());
}

int acknowledge_deaths(Communicator& communicator, int count) {
  const int known = static_cast<int>(dead_members(communicator).size());
  return communicator.deaths_acknowledged =
             std::max(communicator.deaths_acknowledged, std::min(count, known));
}

}  // namespace tessera::ulfm

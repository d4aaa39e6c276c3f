#include "engine/comm/intercommunicator.hpp"

#include "engine/collective/bootstrap.hpp"
#include "engine/collective/collective.hpp"
#include "engine/comm/create.hpp"
#include "engine/connect/handshake.hpp"
#include "engine/messaging/worker.hpp"
#include "runtime/remote_jobs.hpp"

namespace tessera {
namespace {

// An order on which the processes of all jobs agree.
bool comes_first(const Group& one, const Group& other) {
  if (!one.has_remote_jobs() && !other.has_remote_jobs()) return one.process(0) < other.process(0);
  return runtime::name_of(one.process(0)) < runtime::name_of(other.process(0));
}

}  // namespace

Ref<Group> joined(const Group& local, const Group& remote, bool local_first) {
  std::vector<Process> processes = (local_first ? local : remote).processes();
  const std::vector<Process> second = (local_first ? remote : local).processes();
  processes.insert(processes.end(), second.begin(), second.end());
  return make_group(std::move(processes), local.session());
}

Ref<Communicator> make_intercommunicator(Communicator& both, const Group& local, const Group& remote,
                                         ContextBlock contexts) {
  Ref<Communicator> inter = derive(both, local, contexts.take());
  const bool local_is_first = both.group().process(0) == local.process(0);
  both.worker().make_inter(*inter, {remote, derive(both, local, contexts.take()), both, local_is_first});
  return inter;
}

Ref<Communicator> connect_groups(const Group& local, const Group& remote, std::string_view label,
                                 std::uint32_t session, const ErrorHandler& handler,
                                 const Creation& creation) {
  if (local.size() == 0 || remote.size() == 0) return nullptr;
  if (local.own_rank() == MPI_UNDEFINED)
    fail(MPI_ERR_GROUP, "the calling process is no member of local_group");
  for (Rank rank = 0; rank < remote.size(); ++rank) {
    if (local.rank_of(remote.process(rank)) != MPI_UNDEFINED)
      fail(MPI_ERR_COMM, "the two groups overlap: rank {} of the remote one is in the local one too", rank);
  }
  const Ref<Group> members = joined(local, remote, comes_first(local, remote));
  const Ref<Communicator> both = create_from_group(*members, label, session, handler, creation);
  return make_intercommunicator(*both, local, remote, both->spare_contexts.take_block(2));
}

Ref<Communicator> connect_through_leaders(Communicator& local, Rank local_leader,
                                          Communicator* peer_communicator, Rank remote_leader, Tag tag) {
  const auto [remote, label] = connect_handshake(local, local_leader, [&] {
    const auto swap = [&](const std::string& text) {
      return exchange_texts(*peer_communicator, remote_leader, tag, text, local);
    };
    return OtherLeader{.swap = swap, .process = peer_communicator->peers().process(remote_leader)};
  });
  return connect_groups(local.group(), *remote, label, local.session(), *local.error_handler,
                        {.parent = &local, .is_all_or_none = true});
}

Ref<Communicator> merge_groups(Communicator& inter, bool high) {
  Communicator& both = inter.everyone();
  const bool was_first = inter.bridge().local_is_first;
  const char own = high ? 1 : 0;
  std::vector<char> wishes(both.size);
  run(allgather_of(both, Buffer::of_bytes(&own, 1), Buffer::of_bytes(wishes.data(), 1)));
  const bool keep_order = wishes.front() <= wishes.back();
  return derive(inter, joined(inter.group(), inter.peers(), was_first == keep_order),
                take_contexts(both, 1).take());
}

}  // namespace tessera

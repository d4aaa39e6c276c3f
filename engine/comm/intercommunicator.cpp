#include "engine/comm/intercommunicator.hpp"

#include "core/os/random.hpp"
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

// The group's process numbers as bytes, which are the same throughout one job. Empty if the group and the
// other leader span several jobs.
std::string members_within_job(const Group& own, Process other_leader) {
  if (own.has_remote_jobs() || runtime::is_of_remote_job(other_leader)) return {};
  const std::vector<Process> members = own.processes();
  return {reinterpret_cast<const char*>(members.data()), members.size() * sizeof(Process)};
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
  const SwapTexts swap = [&](const std::string& text) {
    return exchange_texts(*peer_communicator, remote_leader, tag, text, local);
  };
  std::string secret;
  // The label distinguishes this call from all others on the same groups, including failed ones.
  constexpr std::size_t label_length = 8;
  const std::string news = ask_leader(local, local_leader, [&] {
    const Process other_leader = peer_communicator->peers().process(remote_leader);
    const std::string ours = members_within_job(local.group(), other_leader);
    std::string label(label_length, '\0');
    fill_randomly(label.data(), label.size());
    const std::string theirs = swap(label + ours);
    if (ours.empty() || theirs.size() == label_length) secret = secret_shared_with(other_leader);
    return std::min(label, theirs.substr(0, label_length)) +
           (ours.empty() ? "" : theirs.substr(label_length));
  });
  std::vector<Process> members((news.size() - label_length) / sizeof(Process));
  news.copy(reinterpret_cast<char*>(members.data()), members.size() * sizeof(Process), label_length);

  const Ref<Group> remote = members.empty() ? connect_handshake(local, local_leader, swap, secret)
                                            : make_group(std::move(members), local.session());
  return connect_groups(local.group(), *remote, news.substr(0, label_length), local.session(),
                        *local.error_handler, {.parent = &local, .is_all_or_none = true});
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

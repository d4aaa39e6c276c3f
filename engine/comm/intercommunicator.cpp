#include "engine/comm/intercommunicator.hpp"

#include <cstring>

#include "engine/collective/collective.hpp"
#include "engine/comm/consensus.hpp"
#include "engine/comm/create.hpp"

namespace tessera {
namespace {

std::vector<Process> processes_of(const Group& group) {
  std::vector<Process> processes(group.size());
  for (Rank rank = 0; rank < group.size(); ++rank) processes[rank] = group.process(rank);
  return processes;
}

std::vector<Process> swap_members(const Group& own, Communicator& meeting_place, Rank other_leader, Tag tag) {
  const std::vector<Process> ours = processes_of(own);
  const std::string answer =
      exchange_texts(meeting_place, other_leader, tag,
                     {reinterpret_cast<const char*>(ours.data()), ours.size() * sizeof(Process)});
  std::vector<Process> theirs(answer.size() / sizeof(Process));
  std::memcpy(theirs.data(), answer.data(), answer.size());
  return theirs;
}

}  // namespace

Ref<Group> joined(const Group& local, const Group& remote, bool local_first) {
  std::vector<Process> processes = processes_of(local_first ? local : remote);
  const std::vector<Process> second = processes_of(local_first ? remote : local);
  processes.insert(processes.end(), second.begin(), second.end());
  return make_group(std::move(processes), local.session());
}

Ref<Communicator> make_intercommunicator(Communicator& both, const Group& local, const Group& remote,
                                         ContextBlock contexts) {
  Ref<Communicator> inter = derive(both, local, contexts.take());
  const bool local_is_first = both.group().process(0) == local.process(0);
  inter->make_inter({remote, derive(both, local, contexts.take()), both, local_is_first});
  return inter;
}

Ref<Communicator> connect_groups(const Group& local, const Group& remote, std::string_view label,
                                 std::uint32_t session, const ErrorHandler& handler) {
  if (local.size() == 0 || remote.size() == 0) return nullptr;
  if (local.own_rank() == MPI_UNDEFINED)
    fail(MPI_ERR_GROUP, "the calling process is no member of local_group");
  for (Rank rank = 0; rank < remote.size(); ++rank) {
    if (local.rank_of(remote.process(rank)) != MPI_UNDEFINED)
      fail(MPI_ERR_COMM, "the two groups overlap: rank {} of the remote one is in the local one too", rank);
  }
  const Ref<Group> members = joined(local, remote, local.process(0) < remote.process(0));
  const Ref<Communicator> both = create_from_group(*members, label, session, handler);
  return make_intercommunicator(*both, local, remote, take_contexts(*both, 2));
}

Ref<Communicator> connect_through_leaders(Communicator& local, Rank local_leader, Communicator* meeting_place,
                                          Rank remote_leader, Tag tag) {
  struct {
    std::uint64_t remote_size;
    ContextId meeting_context;
    Count tag;
  } news{};
  std::vector<Process> remote;
  if (local.rank == local_leader) {
    remote = swap_members(local.group(), *meeting_place, remote_leader, tag);
    news = {remote.size(), meeting_place->context(Traffic::user), tag};
  }
  run(broadcast_of(local, Buffer::of_bytes(&news, sizeof news), local_leader));
  remote.resize(news.remote_size);
  run(broadcast_of(local,
                   Buffer::of_bytes(remote.data(), static_cast<Count>(remote.size() * sizeof(Process))),
                   local_leader));

  const std::string label =
      fmt::format("\nleaders {} {}", static_cast<std::uint64_t>(news.meeting_context), news.tag);
  return connect_groups(local.group(), *make_group(std::move(remote), local.session()), label,
                        local.session(), *local.error_handler);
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

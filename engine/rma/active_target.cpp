// Fences and the epochs of post, start, complete and wait. Their signals are messages, even among shared
// targets.
#include <algorithm>

#include "engine/collective/collective.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/messaging/receive.hpp"
#include "engine/messaging/send.hpp"
#include "engine/rma/synchronisation.hpp"

namespace tessera::rma {
namespace {

std::vector<Rank> ranks_in(const Window& window, const Group& group) {
  std::vector<Rank> ranks(group.size());
  for (Rank member = 0; member < group.size(); ++member) {
    ranks[member] = window.communicator().group().rank_of(group.process(member));
    if (ranks[member] == MPI_UNDEFINED) fail(MPI_ERR_GROUP, "rank {} of group has no part in win", member);
  }
  return ranks;
}

void signal(const Window& window, Rank rank, Tag tag) {
  send_nonblocking(Buffer::of_bytes(nullptr, 0), {window.communicator(), rank, tag});
}

Ref<Request> expect_signal(const Window& window, Rank rank, Tag tag) {
  return start_receive(Buffer::of_bytes(nullptr, 0), {window.communicator(), rank, tag});
}

void await_signal(const Window& window, const Request& signal, const char* call) {
  wait_until([&] { return signal.is_complete(); },
             [&] {
               return fmt::format("for rank {} to call {} on {}", signal.envelope.source, call,
                                  window.communicator().describe());
             });
  tessera::complete(signal);
}

void await_permission(Window& window, Rank rank) {
  // A copy, since another thread may finish the same wait first.
  if (const Ref<Request> permission = window.targets[rank].permission)
    await_signal(window, *permission, "MPI_Win_post");
  window.targets[rank].permission = nullptr;
}

void require_posted(const Window& window) {
  if (!window.epochs.posted) fail(MPI_ERR_RMA_SYNC, "no MPI_Win_post has opened an epoch on win");
}

}  // namespace

std::exception_ptr try_to_finish_all(Window& window, Completion completion) {
  std::vector<std::pair<RemoteTarget*, RemoteTarget::Mark>> marks;
  for (const Rank rank : window.remote_ranks()) {
    RemoteTarget& remote = window.remote_target(rank);
    marks.emplace_back(&remote, remote.mark(completion));
  }
  std::exception_ptr failure;
  for (const auto& [remote, mark] : marks) {
    try {
      remote->await(mark);
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  }
  // Orders the accesses to shared targets before the signal that ends their epoch.
  std::atomic_thread_fence(std::memory_order_acq_rel);
  return failure;
}

void finish_all(Window& window, Completion completion) {
  if (const std::exception_ptr failure = try_to_finish_all(window, completion))
    std::rethrow_exception(failure);
}

void admit_slowly(Window& window, Rank rank) {
  if (window.epochs.lock_all != Epochs::LockAll::off) return lock_on_first_use(window, rank);
  if (window.targets[rank].access == Target::Access::started) return await_permission(window, rank);
  if (window.epochs.fence == Epochs::Fence::closed)
    fail(MPI_ERR_RMA_SYNC,
         "no epoch gives access to rank {}; open one with MPI_Win_fence, MPI_Win_start or MPI_Win_lock",
         rank);
  window.epochs.fence = Epochs::Fence::used;
}

void leave_fence_epoch(Window& window) {
  if (window.epochs.started) fail(MPI_ERR_RMA_SYNC, "the epoch of MPI_Win_start has not been completed");
  if (window.epochs.fence == Epochs::Fence::used)
    fail(MPI_ERR_RMA_SYNC, "the operations since the last MPI_Win_fence need another fence first");
  window.epochs.fence = Epochs::Fence::closed;
}

void fence(Window& window, int assertions) {
  Epochs& epochs = window.epochs;
  if (epochs.is_passive() || epochs.started || epochs.posted)
    fail(MPI_ERR_RMA_SYNC, "an epoch of another kind is still open on win");
  const std::exception_ptr failure = try_to_finish_all(window, Completion::remote);
  run(Collective{TESSERA_BARRIER, window.communicator()});
  epochs.fence = (assertions & MPI_MODE_NOSUCCEED) != 0 ? Epochs::Fence::closed : Epochs::Fence::open;
  if (failure) std::rethrow_exception(failure);
}

void post(Window& window, const Group& origins, int assertions) {
  if (window.epochs.posted) fail(MPI_ERR_RMA_SYNC, "the last MPI_Win_post still needs its MPI_Win_wait");
  std::vector<Ref<Request>> completions;
  for (const Rank origin : ranks_in(window, origins)) {
    if ((assertions & MPI_MODE_NOCHECK) == 0) signal(window, origin, posted_tag);
    completions.push_back(expect_signal(window, origin, completed_tag));
  }
  window.epochs.posted = std::move(completions);
}

void start(Window& window, const Group& targets, int assertions) {
  if (window.epochs.is_passive()) fail(MPI_ERR_RMA_SYNC, "win is locked; unlock it first");
  std::vector<Rank> ranks = ranks_in(window, targets);
  leave_fence_epoch(window);
  for (const Rank rank : ranks) {
    window.targets[rank].access = Target::Access::started;
    if ((assertions & MPI_MODE_NOCHECK) == 0)
      window.targets[rank].permission = expect_signal(window, rank, posted_tag);
  }
  window.epochs.started = ranks;
  // In a shared window the user's own loads and stores need no MPI call, so the wait cannot be deferred.
  if (window.flavour() == Flavour::shared)
    for (const Rank rank : ranks) await_permission(window, rank);
}

void complete(Window& window) {
  if (!window.epochs.started) fail(MPI_ERR_RMA_SYNC, "no MPI_Win_start has opened an epoch on win");
  const std::exception_ptr failure = try_to_finish_all(window, Completion::remote);
  const std::vector<Rank> ranks = *std::exchange(window.epochs.started, std::nullopt);
  for (const Rank rank : ranks) {
    window.targets[rank].access = Target::Access::none;
    signal(window, rank, completed_tag);
    // A signal of MPI_Win_post that is still in flight matches this receive, and so not the next epoch's.
    window.targets[rank].permission = nullptr;
  }
  if (failure) std::rethrow_exception(failure);
}

void wait(Window& window) {
  require_posted(window);
  const std::vector<Ref<Request>> completions = *std::exchange(window.epochs.posted, std::nullopt);
  for (const Ref<Request>& completion : completions) await_signal(window, *completion, "MPI_Win_complete");
}

bool test(Window& window) {
  require_posted(window);
  const std::vector<Ref<Request>> completions = *window.epochs.posted;
  const auto is_complete = [](const Ref<Request>& completion) { return completion->is_complete(); };
  if (!tessera::test([&] { return std::ranges::all_of(completions, is_complete); })) return false;
  wait(window);
  return true;
}

}  // namespace tessera::rma

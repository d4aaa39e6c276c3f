#include "tools/mpiexec/supervisor/fence_server.hpp"

namespace tessera::launcher {

void FenceServer::take(Node node, const Request& request) {
  if (request.kind == TESSERA_REQUEST_FENCE) {
    at_fence_[request.asker.rank] = {node, request.ticket};
    return release_fence();
  }
  if (request.kind == TESSERA_REQUEST_PARENT) return wait_for_parent(node, request);
  Answer answer{job_, request.ticket, TESSERA_REPLY_NOT_UNDERSTOOD};
  if (request.kind == TESSERA_REQUEST_IS_FIRST)
    answer.outcome = subjects_.insert(request.subject).second ? TESSERA_REPLY_YES : TESSERA_REPLY_NO;
  tree_.send(node, std::move(answer));
}

// No rank connects to the parent job until all have asked to, so a job that fails to start never disturbs its
// parent.
void FenceServer::wait_for_parent(Node node, const Request& request) {
  if (has_sent_ranks_to_parent_) return tree_.send(node, Answer{job_, request.ticket});
  seeking_parent_[request.asker.rank] = {node, request.ticket};
  if (std::ssize(seeking_parent_) < ranks_ || ended_ > 0) return;
  has_sent_ranks_to_parent_ = true;
  for (const auto& [rank, waiter] : std::exchange(seeking_parent_, {}))
    tree_.send(waiter.node, Answer{job_, waiter.ticket, TESSERA_REPLY_YES, parent_message_});
}

void FenceServer::note_end_of(int rank) {
  ++ended_;
  at_fence_.erase(rank);
  release_fence();
}

void FenceServer::release_fence() {
  if (std::ssize(at_fence_) + ended_ < ranks_) return;
  for (const auto& [rank, waiter] : std::exchange(at_fence_, {}))
    tree_.send(waiter.node, Answer{job_, waiter.ticket, ended_ == 0 ? TESSERA_REPLY_YES : TESSERA_REPLY_NO});
}

}  // namespace tessera::launcher

#include "engine/comm/duplicate.hpp"

#include "engine/collective/collective.hpp"
#include "engine/collective/hidden_duplicate.hpp"
#include "engine/comm/create.hpp"
#include "engine/comm/workers.hpp"
#include "engine/messaging/progress.hpp"

namespace tessera {
namespace {

void copy_users_state(Communicator& original, Communicator& copy, const KeyValues& hints) {
  copy.topology = original.topology;
  add_hints(copy, hints);
  if (!original.attributes.empty())
    original.attributes.copy_to(handle_of(original), copy.attributes, handle_of(copy));
}

// Gets the copy's ids from rank 0. It does not refill the original's spare ids: ranks would see the refill at
// different times, and disagree on whether the next duplicate needs a broadcast.
class AwaitContexts : public Activity {
 public:
  AwaitContexts(Communicator& everyone, Communicator& copy) : copy_{copy} {
    if (everyone.rank == 0) contexts_ = fresh_contexts(everyone, contexts_for_duplicate(copy));
    broadcast_ = start_nonblocking(broadcast_of(everyone, Buffer::of_bytes(&contexts_, sizeof contexts_), 0));
  }

  Step advance(Request& request) override {
    if (!broadcast_->is_complete()) return Step::waiting;
    request.outcome.error = broadcast_->outcome.error;
    if (contexts_.size() > 0) assign_contexts(*copy_, contexts_);  // A failed broadcast may bring none.
    return Step::done;
  }

 private:
  Ref<Communicator> copy_;
  ContextBlock contexts_;
  Ref<Request> broadcast_;
};

}  // namespace

Ref<Communicator> duplicate_for_library(Communicator& original) {
  Ref<Communicator> copy = duplicate_without_contexts(original, original.worker());
  assign_contexts(*copy, take_contexts(original.everyone(), contexts_for_duplicate(original)));
  return copy;
}

Ref<Communicator> duplicate(Communicator& original, const KeyValues& hints) {
  const ContextBlock contexts = take_contexts(original.everyone(), contexts_for_duplicate(original));
  Worker& worker = original.is_inter()
                       ? original.worker()
                       : worker_for(original, original.group(), ContextBlock{contexts}.take());
  Ref<Communicator> copy = duplicate_without_contexts(original, worker);
  assign_contexts(*copy, contexts);
  copy_users_state(original, *copy, hints);
  return copy;
}

PendingDuplicate start_duplicate(Communicator& original, const KeyValues& hints) {
  if (original.everyone().spare_contexts.size() >= contexts_for_duplicate(original))
    return {duplicate(original, hints), original.worker().completed_request()};
  PendingDuplicate pending{duplicate_without_contexts(original, original.worker()), make_request(original)};
  pending.request->activity = std::make_unique<AwaitContexts>(original.everyone(), *pending.duplicate);
  drive(*pending.request);
  copy_users_state(original, *pending.duplicate, hints);
  return pending;
}

}  // namespace tessera

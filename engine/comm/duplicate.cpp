#include "engine/comm/duplicate.hpp"

#include "engine/collective/collective.hpp"
#include "engine/comm/create.hpp"
#include "engine/messaging/progress.hpp"

namespace tessera {
namespace {

std::uint32_t contexts_needed(const Communicator& original) { return original.is_inter() ? 3 : 1; }

Ref<Communicator> twin_of(const Communicator& original) {
  Ref<Communicator> twin =
      make<Communicator>(original.group(), ContextId{}, original.session(), original.error_handler);
  twin->collectives = original.collectives.for_same_team();
  if (original.is_inter()) {
    const Communicator::Bridge& bridge = original.bridge();
    twin->make_inter(
        {bridge.remote_group, twin_of(*bridge.local), twin_of(*bridge.both), bridge.local_is_first});
  }
  return twin;
}

void assign_contexts(Communicator& twin, ContextBlock contexts) {
  twin.set_context(contexts.take());
  if (!twin.is_inter()) return;
  twin.bridge().local->set_context(contexts.take());
  twin.bridge().both->set_context(contexts.take());
}

void copy_users_state(Communicator& original, Communicator& twin, const KeyValues& hints) {
  twin.topology = original.topology;
  add_hints(twin, hints);
  if (!original.attributes.empty())
    original.attributes.copy_to(handle_of(original), twin.attributes, handle_of(twin));
}

// Gets the twin's ids from rank 0. It does not refill the original's block: ranks would see that at different
// times, and disagree on whether the next duplicate needs a broadcast.
class AwaitContexts : public Activity {
 public:
  AwaitContexts(Communicator& everyone, Communicator& twin) : twin_{twin} {
    if (everyone.rank == 0) contexts_ = fresh_contexts(everyone, contexts_needed(twin));
    broadcast_ = start_nonblocking(broadcast_of(everyone, Buffer::of_bytes(&contexts_, sizeof contexts_), 0));
  }

  Step advance(Request& request) override {
    if (!broadcast_->is_complete()) return Step::waiting;
    request.outcome.error = broadcast_->outcome.error;
    assign_contexts(*twin_, contexts_);
    return Step::done;
  }

 private:
  Ref<Communicator> twin_;
  ContextBlock contexts_;
  Ref<Request> broadcast_;
};

}  // namespace

Ref<Communicator> duplicate_for_library(Communicator& original) {
  Ref<Communicator> twin = twin_of(original);
  assign_contexts(*twin, take_contexts(original.everyone(), contexts_needed(original)));
  return twin;
}

Ref<Communicator> duplicate_locally(const Communicator& original, std::uint64_t salt) {
  Ref<Communicator> twin = twin_of(original);
  twin->name = original.name;
  twin->revoked_with = original.context(Traffic::user);
  assign_contexts(*twin, ContextBlock::derived(twin->revoked_with, salt, contexts_needed(original)));
  return twin;
}

Ref<Communicator> duplicate(Communicator& original, const KeyValues& hints) {
  Ref<Communicator> twin = duplicate_for_library(original);
  copy_users_state(original, *twin, hints);
  return twin;
}

PendingDuplicate start_duplicate(Communicator& original, const KeyValues& hints) {
  if (original.everyone().spare_contexts.size() >= contexts_needed(original))
    return {duplicate(original, hints), completed_request()};
  PendingDuplicate pending{twin_of(original), make<Request>(original)};
  pending.request->activity = std::make_unique<AwaitContexts>(original.everyone(), *pending.duplicate);
  drive(*pending.request);
  copy_users_state(original, *pending.duplicate, hints);
  return pending;
}

}  // namespace tessera

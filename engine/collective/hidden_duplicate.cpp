#include "engine/collective/hidden_duplicate.hpp"

#include "engine/messaging/worker.hpp"

namespace tessera {

Ref<Communicator> duplicate_without_contexts(const Communicator& original, Worker& worker) {
  Ref<Communicator> duplicate =
      worker.make_communicator(original.group(), ContextId{}, original.session(), original.error_handler);
  duplicate->collectives = original.collectives.for_same_team();
  if (original.is_inter()) {
    const Communicator::Bridge& bridge = original.bridge();
    worker.make_inter(*duplicate, {bridge.remote_group, duplicate_without_contexts(*bridge.local, worker),
                                   duplicate_without_contexts(*bridge.both, worker), bridge.local_is_first});
  }
  return duplicate;
}

void assign_contexts(Communicator& duplicate, ContextBlock contexts) {
  Worker& worker = duplicate.worker();
  worker.set_context(duplicate, contexts.take());
  if (!duplicate.is_inter()) return;
  worker.set_context(*duplicate.bridge().local, contexts.take());
  worker.set_context(*duplicate.bridge().both, contexts.take());
}

Ref<Communicator> hidden_duplicate(const Communicator& original, std::uint64_t salt) {
  Ref<Communicator> duplicate = duplicate_without_contexts(original, original.worker());
  duplicate->name = original.name;
  duplicate->revoked_with = original.context(Traffic::user);
  assign_contexts(*duplicate, ContextBlock::derived(original.context(Traffic::user), salt,
                                                    contexts_for_duplicate(original)));
  return duplicate;
}

}  // namespace tessera

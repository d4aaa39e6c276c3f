#include "engine/comm/create.hpp"

#include <algorithm>
#include <tessera/serialise.hpp>

#include "engine/collective/bootstrap.hpp"
#include "engine/collective/error_allreduce.hpp"
#include "engine/comm/split.hpp"
#include "engine/comm/workers.hpp"
#include "engine/messaging/failures.hpp"
#include "engine/p2p/buffered.hpp"
#include "frameworks/hook/hook.hpp"
#include "runtime/job.hpp"
#include "runtime/remote_jobs.hpp"

namespace tessera {
namespace {

constexpr std::uint32_t largest_refill = 4096;

// The spare ids that a new communicator gets, when its ranks have to communicate anyway.
constexpr std::uint32_t initial_contexts = 16;

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

std::uint64_t hash_of(const Group& group, std::string_view label) {
  const bool is_range = group.is_range() && !group.has_remote_jobs();
  std::uint64_t hash = mix(is_range ? 2 : 1, group.size());
  const int telling = is_range ? std::min(group.size(), 2) : group.size();  // Two members fix a range.
  for (Rank rank = 0; rank < telling; ++rank)
    hash = mix(hash, group.has_remote_jobs() ? runtime::name_of(group.process(rank)) : group.process(rank));
  for (const char letter : label) hash = mix(hash, static_cast<unsigned char>(letter));
  return hash;
}

// Finding out now that a rank is out of reach spares the others from waiting for it.
void require_all_reachable(const Communicator& communicator) {
  if (communicator.worker().transports.reaches_whole_job() && !communicator.group().has_remote_jobs()) return;
  for (Rank rank = 0; rank < communicator.size; ++rank)
    if (rank != communicator.rank)
      communicator.worker().transports.require_reachable(communicator.group().process(rank));
}

void require_subgroup(const Group& group, const Communicator& parent) {
  const auto is_member = [&](Rank rank) {
    return parent.group().rank_of(group.process(rank)) != MPI_UNDEFINED;
  };
  if (group.is_range() && parent.group().is_range() && group.size() > 1 && is_member(0) && is_member(1) &&
      is_member(group.size() - 1))
    return;
  for (Rank rank = 0; rank < group.size(); ++rank) {
    if (!is_member(rank)) fail(MPI_ERR_GROUP, "rank {} of group is no member of {}", rank, parent.describe());
  }
}

Ref<Communicator> derive_on(Worker& worker, const Communicator& parent, Ref<const Group> group,
                            ContextId context) {
  Ref<Communicator> child =
      worker.make_communicator(std::move(group), context, parent.session(), parent.error_handler);
  child->collectives = parent.collectives.for_other_team();
  return child;
}

}  // namespace

ContextBlock fresh_contexts(const Communicator& communicator, std::uint64_t size) {
  return communicator.group().has_remote_jobs() ? ContextBlock::random(size)
                                                : ContextBlock::fresh(runtime::rank(), size);
}

ContextBlock take_contexts(Communicator& parent, std::uint32_t count) {
  throw_if_failed(parent);
  if (parent.spare_contexts.size() < count) {
    ContextBlock refill;
    if (parent.rank == 0) refill = fresh_contexts(parent, parent.next_refill);
    take_from_first_rank(parent, refill);
    parent.spare_contexts = refill;
    parent.next_refill = std::min(2 * parent.next_refill, largest_refill);
  }
  return parent.spare_contexts.take_block(count);
}

Ref<Communicator> derive(const Communicator& parent, Ref<const Group> group, ContextId context) {
  return derive_on(parent.worker(), parent, std::move(group), context);
}

Ref<Communicator> derive_apart(const Communicator& parent, Ref<const Group> group, ContextId context) {
  Worker& worker = worker_for(parent, *group, context);
  return derive_on(worker, parent, std::move(group), context);
}

ContextBlock agree_on_components(Communicator& communicator, std::string_view more_rules) {
  require_all_reachable(communicator);
  coll::ComponentSet::Terms offered;
  if (const std::optional<int> workers = workers_on_offer()) offered.emplace(coll::workers_term, *workers);
  if (hook::is_running("check")) offered.emplace(coll::check_term, 1);
  const std::string terms =
      gather_texts(communicator, coll::ComponentSet::own_terms(std::move(offered), more_rules),
                   coll::ComponentSet::common_terms);

  ContextBlock contexts;
  if (communicator.rank == 0) contexts = fresh_contexts(communicator, initial_contexts);
  const auto agreed = plugin::deserialise<std::pair<std::string, ContextBlock>>(
      broadcast_text(communicator, plugin::serialise(terms, contexts)));
  communicator.collectives = coll::Selection{coll::ComponentSet{agreed.value().first}};
  return agreed->second;
}

Ref<Communicator> create_from_group(const Group& group, std::string_view label, std::uint32_t session,
                                    const ErrorHandler& handler, const Creation& creation,
                                    std::string_view more_rules) {
  if (group.own_rank() == MPI_UNDEFINED) return nullptr;
  Ref<Communicator> communicator =
      main_worker().make_communicator(group, provisional_context(hash_of(group, label)), session, handler);
  ContextBlock contexts;
  creation.run(*communicator, [&] { contexts = agree_on_components(*communicator, more_rules); });
  communicator->worker().set_context(*communicator, contexts.take());
  communicator->spare_contexts = contexts;
  return communicator;
}

Ref<Communicator> create_from_subgroup(Communicator& parent, const Group& group, Tag tag) {
  require_subgroup(group, parent);
  const std::string label =
      fmt::format("\n{} {}", static_cast<std::uint64_t>(parent.context(Traffic::user)), to_int(tag));
  return create_from_group(group, label, parent.session(), *parent.error_handler, {.parent = &parent});
}

// Disjoint groups may share an id, since no message passes between them.
Ref<Communicator> create_collectively(Communicator& parent, const Group& group) {
  require_subgroup(group, parent);
  const bool is_member = group.own_rank() != MPI_UNDEFINED;
  if (parent.is_inter()) return split(parent, is_member ? 0 : MPI_UNDEFINED, group.own_rank());
  const ContextId context = take_contexts(parent, 1).take();
  return is_member ? derive_apart(parent, group, context) : nullptr;
}

void close(Communicator& communicator) {
  if (!communicator.attributes.empty()) communicator.attributes.clear(handle_of(communicator));
  if (communicator.send_buffer) communicator.send_buffer->detach();
  communicator.spread.reset();
}

}  // namespace tessera

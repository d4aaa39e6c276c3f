#include "bindings/c/communicator_adapters.hpp"

#include <algorithm>

#include "bindings/arguments/p2p_arguments.hpp"
#include "core/base/live.hpp"
#include "core/mca/collective_rules.hpp"
#include "engine/agreement/creation.hpp"
#include "engine/comm/create.hpp"
#include "engine/comm/split.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/objects/communicator/predefined_attributes.hpp"
#include "engine/objects/group/algebra.hpp"
#include "instance/process_sets.hpp"

namespace tessera {

std::string_view checked_string_tag(const char* name, const char* tag) {
  const std::string_view text = checked_string(name, tag);
  if (text.size() >= MPI_MAX_STRINGTAG_LEN)
    fail(MPI_ERR_ARG, "{} has {} characters, but at most {} are allowed", name, text.size(),
         MPI_MAX_STRINGTAG_LEN - 1);
  return text;
}

Communicator* checked_leaders(const Communicator& local, Rank local_leader, MPI_Comm peer_comm,
                              Rank remote_leader, int tag) {
  if (local.rank != checked_member("local_leader", local_leader, local)) return nullptr;
  Communicator& peer_communicator = checked_object<Communicator>("peer_comm", peer_comm);
  checked_member("remote_leader", remote_leader, peer_communicator);
  checked_tag("tag", tag);
  return &peer_communicator;
}

void check_leader(const char* name, Rank leader, const Group& group) {
  if (group.size() > 0 && (leader < 0 || leader >= group.size()))
    fail(MPI_ERR_RANK, "{} is {}, but its group has the ranks 0 to {}", name, leader, group.size() - 1);
}

// The results are numbered from the most alike to the least.
int compare_communicators(const Communicator& left, const Communicator& right) {
  if (&left == &right) return MPI_IDENT;
  if (left.is_inter() != right.is_inter()) return MPI_UNEQUAL;
  return std::max({MPI_CONGRUENT, compare_groups(left.group(), right.group()),
                   compare_groups(left.peers(), right.peers())});
}

Ref<Communicator> split_by_type_or_set(Communicator& parent, int type, int key, Info* info) {
  const KeyValues hints = entries_of(info);
  if (type == MPI_COMM_TYPE_HW_UNGUIDED) {
    constexpr const char* resource_key = "mpi_hw_resource_type";
    Ref<Communicator> part = split_by_type(parent, type, key, hints);
    if (part && info != nullptr) info->entries.set(resource_key, *part->hints.get(resource_key));
    return part;
  }
  const auto set = hints.get("mpi_pset_name");
  if (type != MPI_COMM_TYPE_RESOURCE_GUIDED || !set) return split_by_type(parent, type, key, hints);
  if (!is_process_set(*set)) return split(parent, MPI_UNDEFINED, key);
  // Two ranks' process sets of one name are equal or disjoint, so their first members tell them apart.
  const Ref<Group> members = group_of_process_set(*set, parent.session());
  if (members->own_rank() == MPI_UNDEFINED) return split(parent, MPI_UNDEFINED, key);
  return split(parent, static_cast<int>(members->process(0)), key);
}

Ref<Communicator> with_hints(Ref<Communicator> communicator, const Info* info) {
  if (communicator) add_hints(*communicator, entries_of(info));
  return communicator;
}

std::string rules_in(const Info* info) {
  return std::string(entries_of(info).get(mca::rules_hint).value_or(""));
}

void note_maker(MPI_Comm made, const void* return_address) {
  if (Communicator* communicator = find_object<Communicator>(made))
    communicator->made_at = calling_site(return_address);
}

void disconnect(Communicator& communicator) {
  close(communicator);
  // The user may have freed these requests, and has no other way to learn that they are done.
  for_each_live<Request>([&](Request& request) {
    if (request.communicator && &request.communicator->original() == &communicator) await(request);
  });
  barrier_of_survivors(communicator);
}

bool get_attribute(const Communicator& communicator, const char* name, int key, void*& value) {
  if (int* predefined = predefined_attribute(key)) {
    value = predefined;
    return true;
  }
  const std::optional<void*> found =
      communicator.attributes.get(checked_keyval(name, key, AttributeOwner::communicator));
  if (found) value = *found;
  return found.has_value();
}

}  // namespace tessera

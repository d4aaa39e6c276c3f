#include "engine/comm/split.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <tessera/serialise.hpp>

#include "engine/collective/bootstrap.hpp"
#include "engine/collective/error_allreduce.hpp"
#include "engine/comm/colours.hpp"
#include "engine/comm/create.hpp"
#include "engine/comm/intercommunicator.hpp"
#include "runtime/job.hpp"

namespace tessera {
namespace {

struct Choice {
  int colour;
  int key;
};

KeyedRuns members_by_allgather(Communicator& everyone, const Choice& own) {
  std::vector<Choice> choices(everyone.size);
  run(allgather_of(everyone, buffer_of(own), buffer_of(choices[0])));
  KeyedRuns runs;
  for (Rank rank = 0; rank < everyone.size; ++rank)
    if (choices[rank].colour == own.colour) append(runs, {rank, choices[rank].key});
  return runs;
}

Colours colours_in(const std::string& text) { return plugin::deserialise<Colours>(text).value(); }

// Each rank gets only the colours that occur in its subtree.
KeyedRuns members_by_tree(Communicator& everyone, const Choice& own) {
  const auto merge = [](const std::string& lower, const std::string& higher) {
    Colours both = colours_in(lower);
    append(both, colours_in(higher));
    return plugin::serialise(both);
  };
  const auto select = [](const std::string& got, const std::string& given) {
    Colours all = colours_in(got);
    Colours wanted = colours_in(given);
    for (auto& [colour, runs] : wanted) runs = std::move(all.at(colour));
    return plugin::serialise(wanted);
  };
  Colours chosen;
  if (own.colour != MPI_UNDEFINED) chosen[own.colour] = {{everyone.rank, own.key}};
  return colours_in(gather_and_select(everyone, plugin::serialise(chosen), merge, select))[own.colour];
}

// The ranks that have chosen the same colour as this one.
KeyedRuns members_of_colour(Communicator& everyone, const Choice& own) {
  constexpr int most_in_allgather = 128;
  return everyone.size <= most_in_allgather ? members_by_allgather(everyone, own)
                                            : members_by_tree(everyone, own);
}

constexpr std::string_view scheme = "hwloc://";

struct Resource {
  const char* name;
  std::int32_t tessera_locality::*domain;

  std::string uri() const { return std::string{scheme} + name; }
};

// From the largest to the smallest.
constexpr std::array resources{
    Resource{"Machine", &tessera_locality::host}, Resource{"Package", &tessera_locality::package},
    Resource{"NUMANode", &tessera_locality::numa_node}, Resource{"L3Cache", &tessera_locality::cache},
    Resource{"Core", &tessera_locality::core}};

const tessera_locality& locality_of(const Group& group, Rank rank) {
  return *runtime::job_services().locality(group.process(rank));
}

// The lowest rank in this one's instance of the resource, or MPI_UNDEFINED if it is not bound to one.
int colour_by(const Resource& resource, const Group& group) {
  const tessera_locality& own = locality_of(group, group.own_rank());
  if (own.*resource.domain < 0) return MPI_UNDEFINED;
  const std::vector<Rank> nearby = nearby_ranks(group);
  return *std::ranges::find_if(nearby, [&](Rank rank) {
    const tessera_locality& other = locality_of(group, rank);
    return other.host == own.host && other.*resource.domain == own.*resource.domain;
  });
}

const Resource* resource_named(std::string name) {
  if (name.starts_with(scheme)) name.erase(0, scheme.size());
  if (name == "mpi_shared_memory") return &resources.front();
  for (const Resource& resource : resources)
    if (strcasecmp(name.c_str(), resource.name) == 0) return &resource;
  return nullptr;
}

// The largest resource that really divides the group. Ranks that give MPI_UNDEFINED do not come here, so this
// must not communicate. For a group that spans hosts, it is the host.
const Resource* dividing_resource(const Group& group) {
  const std::vector<Rank> nearby = nearby_ranks(group);
  if (std::ssize(nearby) < group.size()) return &resources.front();
  for (const Resource& resource : resources) {
    const auto instance_of = [&](Rank rank) { return locality_of(group, rank).*resource.domain; };
    if (std::ranges::count(nearby, instance_of(0), instance_of) < group.size()) return &resource;
  }
  return nullptr;
}

const Resource* resource_for(int type, const KeyValues& hints, const Group& group) {
  switch (type) {
    case MPI_UNDEFINED:
      return nullptr;
    case MPI_COMM_TYPE_SHARED:
      return &resources.front();
    case MPI_COMM_TYPE_HW_GUIDED:
    case MPI_COMM_TYPE_RESOURCE_GUIDED:
      return resource_named(std::string{hints.get("mpi_hw_resource_type").value_or("")});
    case MPI_COMM_TYPE_HW_UNGUIDED:
      return dividing_resource(group);
    default:
      fail(MPI_ERR_ARG, "split_type is {}, which is neither an MPI_COMM_TYPE_ constant nor MPI_UNDEFINED",
           type);
  }
}

}  // namespace

// All colours share one context id, since no message passes between them.
Ref<Communicator> split(Communicator& parent, int colour, int key) {
  if (colour < 0 && colour != MPI_UNDEFINED)
    fail(MPI_ERR_ARG, "color is {}, but must be MPI_UNDEFINED or not negative", colour);
  Communicator& everyone = parent.everyone();
  const KeyedRuns runs = members_of_colour(everyone, {colour, key});
  ContextBlock contexts = take_contexts(everyone, parent.is_inter() ? 3 : 1);
  if (colour == MPI_UNDEFINED) return nullptr;
  if (!parent.is_inter()) return derive_apart(parent, group_of(runs, parent.group(), 0), contexts.take());

  const bool first = parent.bridge().local_is_first;
  const Ref<Group> local = group_of(runs, parent.group(), first ? 0 : parent.remote_size);
  const Ref<Group> remote = group_of(runs, parent.peers(), first ? parent.size : 0);
  if (remote->size() == 0) return nullptr;
  const Ref<Communicator> both = derive(parent, joined(*local, *remote, first), contexts.take());
  return make_intercommunicator(*both, *local, *remote, contexts);
}

Ref<Communicator> split_by_type(Communicator& parent, int type, int key, const KeyValues& hints) {
  const Group& group = parent.everyone().group();
  const Resource* resource = resource_for(type, hints, group);
  if (resource == nullptr) return split(parent, MPI_UNDEFINED, key);
  Ref<Communicator> part = split(parent, colour_by(*resource, group), key);
  if (part && type == MPI_COMM_TYPE_HW_UNGUIDED) part->hints.set("mpi_hw_resource_type", resource->uri());
  return part;
}

KeyValues describe_hardware_resources() {
  tessera_locality where;
  runtime::job_services().locate(runtime::job_services().self(), &where);
  KeyValues entries;
  for (const Resource& resource : resources)
    entries.set(resource.uri(), where.*resource.domain >= 0 ? "true" : "false");
  return entries;
}

}  // namespace tessera

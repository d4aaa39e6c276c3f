#include "engine/comm/split.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <map>

#include "engine/collective/error_allreduce.hpp"
#include "engine/comm/create.hpp"
#include "engine/comm/intercommunicator.hpp"
#include "runtime/job.hpp"

namespace tessera {
namespace {

struct Choice {
  int colour;
  int key;
};

// The members of `from` that chose the colour, by key and then by rank. `choices` is indexed by rank.
Ref<Group> members_with(int colour, const Group& from, const Choice* choices) {
  std::vector<std::pair<int, Rank>> chosen;
  for (Rank rank = 0; rank < from.size(); ++rank)
    if (choices[rank].colour == colour) chosen.emplace_back(choices[rank].key, rank);
  std::sort(chosen.begin(), chosen.end());
  std::vector<Process> processes;
  processes.reserve(chosen.size());
  for (const auto& [key, rank] : chosen) processes.push_back(from.process(rank));
  return make_group(std::move(processes), from.session());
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

// Per rank, the lowest rank in the same instance of the resource, or MPI_UNDEFINED if it is not bound to one.
std::vector<int> colours_by(const Resource& resource, const Group& group) {
  std::map<std::pair<int, int>, Rank> lowest;
  std::vector<int> colours(group.size(), MPI_UNDEFINED);
  for (Rank rank = 0; rank < group.size(); ++rank) {
    tessera_locality where;
    runtime::job_services().locate(group.process(rank), &where);
    if (where.*resource.domain >= 0)
      colours[rank] = lowest.try_emplace({where.host, where.*resource.domain}, rank).first->second;
  }
  return colours;
}

const Resource* resource_named(std::string name) {
  if (name.starts_with(scheme)) name.erase(0, scheme.size());
  if (name == "mpi_shared_memory") return &resources.front();
  for (const Resource& resource : resources)
    if (strcasecmp(name.c_str(), resource.name) == 0) return &resource;
  return nullptr;
}

// The largest resource that really divides the group.
const Resource* dividing_resource(const Group& group) {
  for (const Resource& resource : resources) {
    const std::vector<int> colours = colours_by(resource, group);
    const auto all_are = [&](int colour) { return std::ranges::count(colours, colour) == group.size(); };
    if (!all_are(0) && !all_are(MPI_UNDEFINED)) return &resource;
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
  const Choice own{colour, key};
  std::vector<Choice> choices(everyone.size);
  run(allgather_of(everyone, buffer_of(own), buffer_of(choices[0])));
  ContextBlock contexts = take_contexts(everyone, parent.is_inter() ? 3 : 1);
  if (colour == MPI_UNDEFINED) return nullptr;
  if (!parent.is_inter())
    return derive_apart(parent, members_with(colour, parent.group(), choices.data()), contexts.take());

  const bool first = parent.bridge().local_is_first;
  const Ref<Group> local = members_with(colour, parent.group(), &choices[first ? 0 : parent.remote_size]);
  const Ref<Group> remote = members_with(colour, parent.peers(), &choices[first ? parent.size : 0]);
  if (remote->size() == 0) return nullptr;
  const Ref<Communicator> both = derive(parent, joined(*local, *remote, first), contexts.take());
  return make_intercommunicator(*both, *local, *remote, contexts);
}

Ref<Communicator> split_by_type(Communicator& parent, int type, int key, const KeyValues& hints) {
  const Group& group = parent.everyone().group();
  const Resource* resource = resource_for(type, hints, group);
  if (resource == nullptr) return split(parent, MPI_UNDEFINED, key);
  Ref<Communicator> part = split(parent, colours_by(*resource, group)[group.own_rank()], key);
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

// There are two ways to the leader's memfd. An abstract socket needs a common network namespace, and
// /proc/PID/fd a common pid namespace and a dumpable leader.
#include <fcntl.h>

#include <algorithm>
#include <tessera/serialise.hpp>

#include "core/base/error.hpp"
#include "core/os/files.hpp"
#include "runtime/descriptor_socket.hpp"
#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

constexpr const char* ticket_key = "memory";

// What a neighbour needs to reach the leader's memfd.
struct Ticket {
  std::uint64_t cookie;
  std::uint64_t socket;
  std::int32_t pid;
  std::int32_t descriptor;
};

JobMemory create(const tessera_pmi_job& job, const pmi::NodeMap& hosts) {
  std::vector<int> ranks_on(hosts.size());
  std::vector<tessera_rank_entry> entries;
  entries.reserve(hosts.size());
  // Each rank knows only its own appnum.
  for (const int host : hosts) entries.push_back({{host, ranks_on[host]++, -1, -1, -1, -1}, -1, 0});
  const bool alone = ranks_on[hosts[job.rank]] == 1;
  return JobMemory::create({.entries = entries,
                            .host = hosts[job.rank],
                            .universe_size = job.universe_size,
                            .cpu_quota = alone ? 0 : cgroup_cpu_quota()});
}

JobMemory create_and_hand_out(pmi::Launcher& launcher, const pmi::NodeMap& hosts) {
  JobMemory memory = create(launcher.job(), hosts);
  tessera_launch_header& header = memory.header();
  if (header.local_size == 1) {
    launcher.commit();
    return memory;
  }
  const DescriptorServer server;
  const Ticket ticket{header.cookie, server.name(), ::getpid(), memory.descriptor()};
  launcher.put(ticket_key, plugin::serialise(ticket));
  launcher.commit();
  // A neighbour that opens the memory through /proc sends no request, but is counted when it adds its mask.
  const auto neighbours = static_cast<std::uint32_t>(header.local_size - 1);
  for (std::uint32_t served = 0; std::max(served, atomic(header.masks_added).load()) < neighbours;)
    served += server.serve_one(memory.descriptor(), header.cookie);
  return memory;
}

JobMemory obtain_from(int leader, pmi::Launcher& launcher) {
  launcher.commit();
  const Ticket ticket =
      plugin::deserialise<Ticket>(launcher.get_existing(leader, ticket_key)).value_or(Ticket{});
  Descriptor memfd = ask_for_descriptor(ticket.socket, ticket.cookie);
  if (!is_job_memory(memfd, ticket.cookie))
    memfd = open_memfd_of(ticket.pid, ticket.descriptor, job_memfd_name);
  if (!is_job_memory(memfd, ticket.cookie))
    fail(MPI_ERR_OTHER,
         "the launcher puts it on one host with rank {}, but it cannot reach that rank's shared memory. Let "
         "them run as one user and share a network or pid namespace, or set "
         "TESSERA_MCA_pmi_base_separate_hosts=1 to have them use the network.",
         leader);
  return JobMemory(std::move(memfd));
}

}  // namespace

bool is_job_memory(const Descriptor& file, std::uint64_t cookie) {
  std::uint64_t found = 0;
  return ::fcntl(file.get(), F_GET_SEALS) > 0 &&
         ::pread(file.get(), &found, sizeof found, 0) == sizeof found && found == cookie;
}

JobMemory share_host_memory(pmi::Launcher& launcher, const pmi::NodeMap& hosts) {
  const tessera_pmi_job& job = launcher.job();
  const bool nobody_has_neighbours = hosts.back() == job.job_size - 1;
  if (nobody_has_neighbours) return create(job, hosts);
  const int leader = static_cast<int>(std::ranges::find(hosts, hosts[job.rank]) - hosts.begin());
  return leader == job.rank ? create_and_hand_out(launcher, hosts) : obtain_from(leader, launcher);
}

}  // namespace tessera::runtime

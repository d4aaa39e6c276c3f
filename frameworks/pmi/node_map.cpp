#include "frameworks/pmi/node_map.hpp"

#include <numeric>
#include <unordered_map>

#include "core/base/error.hpp"
#include "core/mca/explain.hpp"
#include "core/mca/parameters.hpp"
#include "core/os/files.hpp"
#include "core/shm/job_memory.hpp"

namespace tessera::pmi {
namespace {

const Param<bool> separate_hosts{"pmi_base_separate_hosts", false,
                                 "Under other launchers, treat each rank as a host of its own"};

// Neither part is enough: containers share a boot id, and carelessly set up hosts share a name.
std::string host_identity() {
  return this_host_name() + ' ' + read_file("/proc/sys/kernel/random/boot_id").value_or("");
}

// Only rank 0 reads every rank's host. It tells the others in a process mapping, one block to a run of ranks.
std::string mapping_from_host_names(Launcher& launcher) {
  const tessera_pmi_job& job = launcher.job();
  launcher.put("host", host_identity());
  launcher.commit();
  if (job.rank == 0) {
    std::unordered_map<std::string, std::size_t> numbers;
    std::vector<std::pair<std::size_t, int>> runs;
    for (int rank = 0; rank < job.job_size; ++rank) {
      const std::size_t host =
          numbers.try_emplace(launcher.get_existing(rank, "host"), numbers.size()).first->second;
      if (runs.empty() || runs.back().first != host) runs.emplace_back(host, 0);
      ++runs.back().second;
    }
    std::string mapping = "(vector";
    for (const auto& [host, ranks] : runs) mapping += fmt::format(",({},1,{})", host, ranks);
    launcher.put("mapping", mapping + ')');
  }
  launcher.commit();
  return launcher.get_existing(0, "mapping");
}

}  // namespace

NodeMap find_hosts(Launcher& launcher) {
  const int size = launcher.job().job_size;
  if (*separate_hosts) {
    NodeMap hosts(size);
    std::iota(hosts.begin(), hosts.end(), 0);
    return hosts;
  }
  std::optional<NodeMap> hosts =
      parse_process_mapping(launcher.attribute(TESSERA_PMI_PROCESS_MAPPING).value_or(""), size);
  if (!hosts) {
    explain::note("pmi", "the launcher gave no process mapping, so the ranks compared their hosts' names");
    hosts = parse_process_mapping(mapping_from_host_names(launcher), size);
  }
  if (!hosts) fail(MPI_ERR_OTHER, "the launcher damaged the list of hosts");
  return std::move(*hosts);
}

}  // namespace tessera::pmi

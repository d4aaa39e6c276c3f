#include "tools/mpiexec/supervisor/orders.hpp"

#include <algorithm>

namespace tessera::launcher {
namespace {

// A host is cut into domains once, so its programs must agree on how.
std::optional<Pinning> pinning_for(const Options& options, const std::vector<int>& appnums) {
  if (options.pinnings.empty()) return std::nullopt;
  const int first = appnums.front();
  for (const int appnum : appnums)
    if (appnum != first && options.pinnings[appnum] != options.pinnings[first])
      refuse(
          "programs {} and {}, counted from 0, share a host, but their I_MPI_PIN variables, or the threads "
          "that those count, differ. Give both the same, or hosts of their own.",
          first, appnum);
  return options.pinnings[first];
}

}  // namespace

// A lone host with a count of ranks needs no exact count of slots, which would take hwloc's time.
SlotQuery slot_query(JobNumber job, const Options& options) {
  const bool lacks_count =
      std::ranges::any_of(options.programs, [](const Program& program) { return program.ranks == 0; });
  return {job, within_host(options.policy),
          lacks_count || !options.policy.may_oversubscribe || options.report_allocation ||
              names_hosts(options) || !options.default_hosts.empty()};
}

Prepare prepare_order(JobNumber job, const Options& options, const Words& parameters,
                      const std::vector<int>& ranks, const std::vector<Place>& places) {
  Prepare order{
      job, {}, options.environment, parameters, within_host(options.policy), options.report_bindings, ranks};
  // Without their hosts, or every host would get the names of all.
  for (const Program& program : options.programs)
    order.programs.push_back({program.command,
                              program.ranks,
                              program.working_directory,
                              program.search_path,
                              {},
                              program.environment});
  for (const int rank : ranks) {
    order.appnums.push_back(places[rank].appnum);
    if (!options.rankfile.empty()) order.cores.push_back(options.rankfile[rank].cores);
  }
  order.debugging = options.debugging;
  order.gpus_per_rank = options.gpus_per_rank;
  order.policy.pinning = pinning_for(options, order.appnums);
  return order;
}

Words describe_allocation(const Hosts& allocation, const std::vector<int>& room) {
  Words lines;
  for (std::size_t host = 0; host < allocation.size(); ++host)
    lines.push_back(
        fmt::format("{} has {} slot{}", allocation[host].name, room[host], room[host] == 1 ? "" : "s"));
  return lines;
}

}  // namespace tessera::launcher

// Turns a host's part of a job into executables and bindings. Mistakes are refused here, before any rank
// runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/os/topology.hpp"
#include "tools/mpiexec/process/executable.hpp"
#include "tools/mpiexec/tree/protocol.hpp"

namespace tessera::launcher {

inline constexpr const char* gpus_variable = "CUDA_VISIBLE_DEVICES";

struct Plan {
  struct Rank {
    int rank;
    int executable;
    tessera_locality locality;
    Cpus mask;            // An empty one keeps the launcher's own.
    std::string binding;  // In words, if a report was asked for.
    bool has_debugger = false;
    std::string gpus{};  // Its CUDA_VISIBLE_DEVICES; empty to leave that as it is.
  };

  JobNumber job = 0;
  // By appnum, and then the same under gdb. Only those that run here are filled in.
  std::vector<Executable> executables;
  std::vector<Rank> ranks;  // By local rank.
  bool input_is_for_debuggers = false;
  int usable_cpus = 0;
  int cpu_quota = 0;

  int size() const { return static_cast<int>(ranks.size()); }
};

class Planner {
 public:
  SlotCount measure(const SlotQuery& query);
  Plan plan(const Prepare& order);

 private:
  Topology topology_for(const Policy& policy, bool discover);

  Cpus allowed_ = allowed_cpus();
  int cpu_quota_ = cgroup_cpu_quota();
  std::optional<Topology> discovered_;
};

}  // namespace tessera::launcher

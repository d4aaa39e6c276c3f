#include "tools/mpiexec/base/variables.hpp"

#include <algorithm>
#include <cstdlib>

namespace tessera::launcher {

bool matches_any(std::string_view name, const Words& patterns) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
  });
}

Words variables_of_a_host() {
  Words names = words_of(
      "HOST HOSTNAME DISPLAY XAUTHORITY SSH_* XDG_RUNTIME_DIR XDG_SESSION_* DBUS_SESSION_BUS_ADDRESS "
      "KRB5CCNAME SLURMD_NODENAME SLURM_CPUS_ON_NODE SLURM_GPUS_ON_NODE SLURM_TOPOLOGY_* SLINGSHOT_*",
      " ");
  if (std::getenv("SLURM_JOB_ID"))  // Slurm tells each host which of its devices the job has.
    names.insert(names.end(),
                 {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"});
  // So do Grid Engine and LSF, which also give the job a folder on each host.
  if (std::getenv("PE_HOSTFILE") || std::getenv("LSB_JOBID"))
    names.insert(names.end(), {"CUDA_VISIBLE_DEVICES", "SGE_HGR_*", "SGE_BINDING", "TMPDIR", "TMP"});
  if (std::getenv("PBS_NODEFILE")) names.emplace_back("CUDA_VISIBLE_DEVICES");
  return names;
}

Words variables_of_other_launchers() {
  return {"PMI_FD", "PMI_PORT", "PMI_ID", "PMI_JOBID", "PMI_SPAWNED", "PMIX_RANK", "PMIX_NAMESPACE"};
}

}  // namespace tessera::launcher

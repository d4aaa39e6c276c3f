// Which of a host's GPUs each rank gets, for --gpus-per-proc.
#pragma once

#include <optional>

#include "core/os/topology.hpp"
#include "tools/mpiexec/base/text.hpp"

namespace tessera::launcher {

struct Gpu {
  std::string name;  // As CUDA_VISIBLE_DEVICES takes it.
  Cpus near{};       // Empty if that is not known.
};

// Those that the kernel's driver lists and this job may open, in the order of the bus. If there is a value of
// CUDA_VISIBLE_DEVICES, those that it names. This starts no GPU.
std::vector<Gpu> list_gpus(const std::optional<std::string>& visible);

// The value of CUDA_VISIBLE_DEVICES for each rank. Ranks get GPUs near their CPUs, but share one only when no
// other has fewer users. There must be at least `per_rank`.
Words assign_gpus(const std::vector<Gpu>& gpus, const std::vector<Cpus>& bindings, int per_rank);

}  // namespace tessera::launcher

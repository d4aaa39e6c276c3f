// What the kernel lets this process use: CPUs and memory, with its cgroups (v1 and v2) taken into account.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tessera {

using Cpus = std::vector<int>;  // The kernel's numbers, ascending.

Cpus allowed_cpus();

// The tightest quota of this process's cgroups, rounded down to whole CPUs but at least 1; 0 if there is
// none. `root` stands for "/", for tests.
int cgroup_cpu_quota(const std::string& root = "");

// Roughly how many more bytes can be allocated and touched before the OOM killer would run.
std::uint64_t available_memory(const std::string& root = "");

}  // namespace tessera

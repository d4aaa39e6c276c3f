// The allocation that Slurm describes in the environment.
#pragma once

#include "tools/mpiexec/hosts.hpp"
#include "tools/mpiexec/text.hpp"

namespace tessera::launcher {

// These two are pure, and throw a Refusal that names `variable`.
Words expand_node_list(std::string_view list, std::string_view variable);            // "a[01-03,7],b"
std::vector<int> expand_counts(std::string_view counts, std::string_view variable);  // "2(x3),1"

// With a slot for each task, and the names as Slurm spells them. Empty outside an allocation.
Hosts slurm_allocation();

}  // namespace tessera::launcher

// Slurm's compressed lists. These are pure functions, and throw a std::invalid_argument that names
// `variable`.
#pragma once

#include <tessera/text.hpp>

namespace tessera::slurm {

plugin::Words expand_node_list(std::string_view list, std::string_view variable);    // "a[01-03,7],b"
std::vector<int> expand_counts(std::string_view counts, std::string_view variable);  // "2(x3),1"

}  // namespace tessera::slurm

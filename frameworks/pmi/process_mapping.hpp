// PMI_process_mapping, in which launchers say which ranks share a host.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace tessera::pmi {

// By rank, its host. Hosts are numbered from 0, in the order of their lowest ranks.
using NodeMap = std::vector<int>;

// Nothing if the text is malformed, cut short, or places no rank.
std::optional<NodeMap> parse_process_mapping(std::string_view text, int job_size);

}  // namespace tessera::pmi

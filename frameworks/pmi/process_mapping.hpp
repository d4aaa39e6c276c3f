// The texts in which launchers name ranks: PMI_process_mapping, which says who shares a host, and lists.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace tessera::pmi {

// By rank, its host. Hosts are numbered from 0, in the order of their lowest ranks.
using NodeMap = std::vector<int>;

// Nothing if the text is malformed, cut short, or places no rank.
std::optional<NodeMap> parse_process_mapping(std::string_view text, int job_size);

// The ranks of a list like "1, 3-5, 11", in its order. What is no rank of a job of that size is left out.
std::vector<int> parse_rank_list(std::string_view list, int job_size);

}  // namespace tessera::pmi

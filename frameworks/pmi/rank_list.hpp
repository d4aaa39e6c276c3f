#pragma once

#include <string_view>
#include <vector>

namespace tessera::pmi {

// The ranks of a list like "1, 3-5, 11", in its order. What is no rank of a job of that size is left out.
std::vector<int> parse_rank_list(std::string_view list, int job_size);

}  // namespace tessera::pmi

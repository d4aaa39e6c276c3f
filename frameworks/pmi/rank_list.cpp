#include "frameworks/pmi/rank_list.hpp"

#include <algorithm>
#include <tessera/text.hpp>

namespace tessera::pmi {

std::vector<int> parse_rank_list(std::string_view list, int job_size) {
  std::vector<int> ranks;
  for (const std::string_view item : plugin::split(list, ',')) {
    const std::vector<std::string_view> ends = plugin::split(item, '-');
    const std::optional<int> first = plugin::to_integer<int>(plugin::trim(ends.front()));
    const std::optional<int> last = plugin::to_integer<int>(plugin::trim(ends.back()));
    if (ends.size() > 2 || !first || !last) continue;
    for (int rank = *first; rank <= std::min(*last, job_size - 1); ++rank) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace tessera::pmi

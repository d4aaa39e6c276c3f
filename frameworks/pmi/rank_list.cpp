#include "frameworks/pmi/rank_list.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

namespace tessera::pmi {
namespace {

std::optional<int> to_rank(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  int rank = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, rank).ptr != end || rank < 0) return std::nullopt;
  return rank;
}

}  // namespace

std::vector<int> parse_rank_list(std::string_view list, int job_size) {
  std::vector<int> ranks;
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(','));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
    const std::size_t dash = item.find('-');
    const std::optional<int> first = to_rank(item.substr(0, dash));
    const std::optional<int> last = dash == item.npos ? first : to_rank(item.substr(dash + 1));
    if (!first || !last) continue;
    for (int rank = *first; rank <= std::min(*last, job_size - 1); ++rank) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace tessera::pmi

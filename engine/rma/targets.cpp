#include "engine/rma/targets.hpp"

#include <algorithm>

namespace tessera::rma {

void Targets::add_nearby(std::span<const Rank> ranks, Rank own) {
  auto first = std::ranges::lower_bound(ranks, own);
  auto end = first + 1;
  while (first != ranks.begin() && first[-1] == *first - 1) --first;
  while (end != ranks.end() && *end == end[-1] + 1) ++end;
  first_adjacent_ = *first;
  adjacent_count_ = static_cast<unsigned>(end - first);
  adjacent_ = std::make_unique<Target[]>(adjacent_count_);
  ranks_in_use_.assign(ranks.begin(), ranks.end());
  for (auto rank = ranks.begin(); rank != ranks.end(); ++rank)
    (rank >= first && rank < end ? adjacent_[rank - first] : others_[*rank]).rank = *rank;
}

Target& Targets::find_or_make(Rank rank) {
  const auto [entry, is_new] = others_.try_emplace(rank);
  Target& target = entry->second;
  if (is_new) {
    static_cast<Extent&>(target) = extent_of(rank);
    target.rank = rank;
    ranks_in_use_.push_back(rank);
  }
  return target;
}

}  // namespace tessera::rma

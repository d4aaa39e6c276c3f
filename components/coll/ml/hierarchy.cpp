#include "hierarchy.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace tessera::ml {
namespace {

struct Criterion {
  const char* name;
  bool within_host;
  std::int32_t tessera_locality::*domain;  // Null if the host, or nothing, is all that matters.
};

std::vector<Criterion> criteria_from(Domain innermost) {
  std::vector<Criterion> criteria;
  if (innermost == Domain::cache) criteria.push_back({"cache", true, &tessera_locality::cache});
  if (innermost == Domain::numa) criteria.push_back({"NUMA node", true, &tessera_locality::numa_node});
  if (innermost == Domain::package) criteria.push_back({"package", true, &tessera_locality::package});
  if (innermost != Domain::flat) criteria.push_back({"host", true, nullptr});
  criteria.push_back({innermost == Domain::flat ? "flat" : "network", false, nullptr});
  return criteria;
}

using Key = std::pair<std::int32_t, std::int32_t>;

// Equal for the ranks of one group. An unbound rank has a key of its own, and so joins only at the host.
Key key_of(Rank rank, const tessera_locality& where, const Criterion& criterion) {
  if (!criterion.within_host) return {};
  if (criterion.domain == nullptr) return {where.host, 0};
  return {where.host, where.*criterion.domain >= 0 ? where.*criterion.domain : -1 - rank};
}

std::vector<std::vector<Rank>> divide(const std::vector<Rank>& members,
                                      std::span<const tessera_locality> localities,
                                      const Criterion& criterion, bool keep_order) {
  std::vector<std::vector<Rank>> groups;
  std::map<Key, std::size_t> open_groups;
  for (const Rank member : members) {
    const Key key = key_of(member, localities[member], criterion);
    if (keep_order && !open_groups.contains(key)) open_groups.clear();
    const auto [entry, is_new] = open_groups.try_emplace(key, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(member);
  }
  return groups;
}

}  // namespace

Hierarchy::Hierarchy(std::span<const tessera_locality> localities, Domain innermost, bool keep_order) {
  const auto size = static_cast<Rank>(localities.size());
  std::vector<Rank> members(size);
  std::iota(members.begin(), members.end(), 0);
  for (const Criterion& criterion : criteria_from(innermost)) {
    Level level{
        criterion.name, divide(members, localities, criterion, keep_order), std::vector<int>(size), {}};
    if (level.groups.size() == members.size()) continue;
    members.clear();
    for (const std::vector<Rank>& group : level.groups) {
      for (const Rank member : group) level.group_of[member] = static_cast<int>(members.size());
      members.push_back(group.front());
    }
    for (Rank rank = 0; rank < size; ++rank) level.group_of[rank] = level.group_of[delegate(rank, depth())];
    level.ranks_below.resize(level.groups.size());
    for (const int group : level.group_of) ++level.ranks_below[group];
    levels_.push_back(std::move(level));
  }
}

void Hierarchy::append_represented(Rank member, int level, std::vector<Rank>& ranks) const {
  if (level == 0) return ranks.push_back(member);
  for (const Rank below : group_above(member, level - 1)) append_represented(below, level - 1, ranks);
}

std::vector<Rank> Hierarchy::represented_by(Rank member, int level) const {
  std::vector<Rank> ranks;
  ranks.reserve(count_represented_by(member, level));
  append_represented(member, level, ranks);
  return ranks;
}

std::string Hierarchy::describe() const {
  std::string text;
  for (const Level& level : levels_) {
    const auto by_size = [](const std::vector<Rank>& left, const std::vector<Rank>& right) {
      return left.size() < right.size();
    };
    const auto [smallest, largest] = std::minmax_element(level.groups.begin(), level.groups.end(), by_size);
    text.append(text.empty() ? "" : ", ")
        .append(level.name)
        .append(" (")
        .append(std::to_string(level.groups.size()));
    text.append(level.groups.size() == 1 ? " group of " : " groups of ")
        .append(std::to_string(smallest->size()));
    if (largest->size() != smallest->size()) text.append(" to ").append(std::to_string(largest->size()));
    text.append(")");
  }
  return text;
}

}  // namespace tessera::ml

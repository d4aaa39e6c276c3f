#include "hierarchy.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

namespace tessera::ml {
namespace {

constexpr const char* names[] = {"cache", "NUMA node", "package", "host", "network"};

using Key = std::array<std::int32_t, 3>;

// Equal for the ranks of one group. A rank that is not bound to one such domain has a key of its own, and so
// joins on a later level. Some CPUs have several NUMA nodes under one cache.
Key key_of(Rank rank, const tessera_locality& where, Domain domain) {
  const auto or_own = [rank](std::int32_t number) { return number >= 0 ? number : -1 - rank; };
  switch (domain) {
    case Domain::cache:
      return {where.host, or_own(where.cache), where.numa_node};
    case Domain::numa:
      return {where.host, or_own(where.numa_node), where.package};
    case Domain::package:
      return {where.host, or_own(where.package)};
    case Domain::host:
      return {where.host};
    default:
      return {};
  }
}

std::vector<std::vector<Rank>> divide(const std::vector<Rank>& members,
                                      std::span<const tessera_locality> localities, Domain domain,
                                      bool keep_order) {
  std::vector<std::vector<Rank>> groups;
  std::map<Key, std::size_t> open_groups;
  for (const Rank member : members) {
    const Key key = key_of(member, localities[member], domain);
    if (keep_order && !open_groups.contains(key)) open_groups.clear();
    const auto [entry, is_new] = open_groups.try_emplace(key, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(member);
  }
  return groups;
}

}  // namespace

Hierarchy::Hierarchy(std::span<const tessera_locality> localities, Domain innermost, bool keep_order)
    : innermost_{innermost}, keeps_order_{keep_order} {
  const auto size = static_cast<Rank>(localities.size());
  std::vector<Rank> members(size);
  std::iota(members.begin(), members.end(), 0);
  for (auto domain = static_cast<std::size_t>(innermost); domain < std::size(names); ++domain) {
    Level level{innermost == Domain::flat ? "flat" : names[domain],
                divide(members, localities, static_cast<Domain>(domain), keep_order),
                std::vector<int>(size),
                {}};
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

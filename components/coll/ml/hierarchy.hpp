// A communicator's hierarchy: a pure function of where its ranks run, so all ranks build the same one.
#pragma once

#include <tessera/job.h>

#include <span>
#include <string>
#include <vector>

namespace tessera::ml {

using Rank = std::int32_t;

// What the innermost groups share. All the wider domains follow, and last the network.
enum class Domain { cache, numa, package, host, flat };

// A level divides the leaders of the one below into groups, each led by its lowest rank.
struct Level {
  const char* name;
  std::vector<std::vector<Rank>> groups;  // Their members ascend.
  std::vector<int> group_of;              // For every rank: the group that it, or its leader, is in.
  std::vector<int> ranks_below;           // For every group: how many ranks it represents.

  bool operator==(const Level& other) const { return groups == other.groups; }
};

class Hierarchy {
 public:
  // With `keep_order`, groups are runs of ranks, so that reducing level by level keeps rank order.
  // Levels that join no ranks are left out; the last has one group. It takes at least two ranks.
  Hierarchy(std::span<const tessera_locality> localities, Domain innermost, bool keep_order);

  Domain innermost() const { return innermost_; }
  bool keeps_order() const { return keeps_order_; }
  const std::vector<Level>& levels() const { return levels_; }
  int depth() const { return static_cast<int>(levels_.size()); }

  const std::vector<Rank>& group_above(Rank rank, int level) const {
    return levels_[level].groups[levels_[level].group_of[rank]];
  }

  // The member that represents the rank on that level: itself, or its leader on the level below.
  Rank delegate(Rank rank, int level) const {
    return level == 0 ? rank : group_above(rank, level - 1).front();
  }

  // The ranks that a member of that level represents, itself first, in the order in which blocks are
  // gathered. Level depth() has rank 0 alone, which represents all.
  std::vector<Rank> represented_by(Rank member, int level) const;
  int count_represented_by(Rank member, int level) const {
    return level == 0 ? 1 : levels_[level - 1].ranks_below[levels_[level - 1].group_of[member]];
  }

  // "host (3 groups of 1 to 4), network (1 group of 3)"
  std::string describe() const;

 private:
  void append_represented(Rank member, int level, std::vector<Rank>& ranks) const;

  Domain innermost_;
  bool keeps_order_;
  std::vector<Level> levels_;
};

}  // namespace tessera::ml

#include "engine/objects/group/algebra.hpp"

#include "core/base/error.hpp"

namespace tessera {
namespace {

bool has_rank(const Group& group, Count rank) { return rank >= 0 && rank < group.size(); }

bool has_process(const Group& group, Process process) { return group.rank_of(process) != MPI_UNDEFINED; }

// A selection of ranks from one group, none of them twice.
class Choice {
 public:
  explicit Choice(const Group& group) : group_{group}, chosen_(group.size()) {}

  // `array` and `place` tell where the user named the rank.
  void add(Rank rank, const char* array, std::size_t place) {
    if (!has_rank(group_, rank))
      fail(MPI_ERR_RANK, "{}[{}] is {}, but the group has {} processes", array, place, rank, group_.size());
    if (chosen_[rank]) fail(MPI_ERR_RANK, "{}[{}] names rank {} a second time", array, place, rank);
    chosen_[rank] = true;
    processes_.push_back(group_.process(rank));
  }

  Ref<Group> included() { return make_group(std::move(processes_), group_.session()); }

  Ref<Group> excluded() const {
    return subgroup_where(group_, [&](Rank rank) { return !chosen_[rank]; });
  }

 private:
  const Group& group_;
  std::vector<bool> chosen_;
  std::vector<Process> processes_;
};

Choice choose_ranks(const Group& group, std::span<const int> ranks) {
  Choice choice{group};
  for (std::size_t place = 0; place < ranks.size(); ++place) choice.add(ranks[place], "ranks", place);
  return choice;
}

// How many ranks a triplet names. Its `last` may lie outside the group, as long as none of those does.
int checked_triplet_size(const Group& group, const RankTriplet& triplet, std::size_t place) {
  const Count first = triplet[0];
  const Count last = triplet[1];
  const Count stride = triplet[2];
  if (stride == 0 || (stride > 0 ? last < first : last > first))
    fail(MPI_ERR_ARG, "ranges[{}] has the stride {}, which does not lead from {} to {}", place, stride, first,
         last);
  const Count steps = (last - first) / stride;
  if (!has_rank(group, first) || !has_rank(group, first + steps * stride))
    fail(MPI_ERR_RANK, "ranges[{}] goes from {} to {}, but the group has {} processes", place, first, last,
         group.size());
  return static_cast<int>(steps + 1);
}

Choice choose_ranges(const Group& group, std::span<const RankTriplet> ranges) {
  Choice choice{group};
  for (std::size_t place = 0; place < ranges.size(); ++place) {
    const RankTriplet& triplet = ranges[place];
    const int size = checked_triplet_size(group, triplet, place);
    for (int step = 0; step < size; ++step) choice.add(triplet[0] + step * triplet[2], "ranges", place);
  }
  return choice;
}

}  // namespace

Ref<Group> include_ranks(const Group& group, std::span<const int> ranks) {
  return choose_ranks(group, ranks).included();
}

Ref<Group> exclude_ranks(const Group& group, std::span<const int> ranks) {
  return choose_ranks(group, ranks).excluded();
}

Ref<Group> include_ranges(const Group& group, std::span<const RankTriplet> ranges) {
  if (ranges.size() != 1 || !group.is_range()) return choose_ranges(group, ranges).included();
  const int size = checked_triplet_size(group, ranges[0], 0);
  const std::int64_t stride = size > 1 ? ranges[0][2] * group.range().stride : 1;
  return make_group(ProcessRange{group.process(ranges[0][0]), size, stride}, group.session());
}

Ref<Group> exclude_ranges(const Group& group, std::span<const RankTriplet> ranges) {
  return choose_ranges(group, ranges).excluded();
}

Ref<Group> group_union(const Group& first, const Group& second) {
  std::vector<Process> processes = first.processes();
  for (const Process process : second.processes())
    if (!has_process(first, process)) processes.push_back(process);
  return make_group(std::move(processes), first.size() > 0 ? first.session() : second.session());
}

Ref<Group> group_intersection(const Group& first, const Group& second) {
  return subgroup_where(first, [&](Rank rank) { return has_process(second, first.process(rank)); });
}

Ref<Group> group_difference(const Group& first, const Group& second) {
  return subgroup_where(first, [&](Rank rank) { return !has_process(second, first.process(rank)); });
}

int compare_groups(const Group& first, const Group& second) {
  if (first.size() != second.size()) return MPI_UNEQUAL;
  int result = MPI_IDENT;
  for (Rank rank = 0; rank < first.size(); ++rank) {
    if (first.process(rank) == second.process(rank)) continue;
    if (!has_process(second, first.process(rank))) return MPI_UNEQUAL;
    result = MPI_SIMILAR;
  }
  return result;
}

void translate_ranks(const Group& from, std::span<const int> ranks, const Group& to,
                     std::span<int> translated) {
  for (std::size_t place = 0; place < ranks.size(); ++place) {
    const Rank rank = ranks[place];
    if (rank != MPI_PROC_NULL && !has_rank(from, rank))
      fail(MPI_ERR_RANK, "ranks1[{}] is {}, but group1 has {} processes", place, rank, from.size());
    translated[place] = rank == MPI_PROC_NULL ? rank : to.rank_of(from.process(rank));
  }
}

}  // namespace tessera

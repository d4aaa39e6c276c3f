#pragma once

#include <tessera/job.h>

#include <concepts>
#include <memory>
#include <vector>

#include "core/base/object.hpp"

namespace tessera {

using Process = tessera_process;

struct ProcessRange {
  Process first = 0;
  int size = 0;
  std::int64_t stride = 1;
};

// An ordered set of processes that never changes: a strided range, or a list where no range fits.
class Group : public Object {
 public:
  static constexpr HandleKind<MPI_Group> handles{0x108, 0x109, MPI_ERR_GROUP, "group", "MPI_GROUP_NULL"};

  Group(ProcessRange range, std::uint32_t session);
  Group(std::vector<Process> list, std::uint32_t session);

  int size() const { return range_.size; }

  Process process(Rank rank) const {
    TESSERA_ASSERT(rank >= 0 && rank < size(), "only a member has a process");
    return is_range() ? range_.first + static_cast<Process>(rank * range_.stride) : list_[rank];
  }

  std::vector<Process> processes() const;

  // These give MPI_UNDEFINED for a process that is no member.
  Rank own_rank() const { return own_rank_; }
  Rank rank_of(Process process) const;

  bool is_range() const { return list_.empty(); }
  const ProcessRange& range() const { return range_; }  // For a list, only its size is valid.

  // Whether any member belongs to a remote job. Such a group keeps the runtime's records of those jobs alive.
  bool has_remote_jobs() const { return !remote_jobs_.empty(); }

  // The session that the group came from; 0 stands for the world model.
  std::uint32_t session() const { return session_; }

 private:
  void hold_remote_jobs();

  ProcessRange range_;
  std::vector<Process> list_;
  Rank own_rank_ = MPI_UNDEFINED;
  std::uint32_t session_;
  mutable std::vector<int> ranks_by_process_;  // Sorted for a list's first search.
  std::vector<std::shared_ptr<const void>> remote_jobs_;
};

// The processes must differ. A list that is evenly spaced becomes a range, and an empty one MPI_GROUP_EMPTY.
Ref<Group> make_group(ProcessRange range, std::uint32_t session);
Ref<Group> make_group(std::vector<Process> processes, std::uint32_t session);

// The members whose ranks are wanted, in their order.
Ref<Group> subgroup_where(const Group& group, std::predicate<Rank> auto is_wanted) {
  std::vector<Process> processes;
  for (Rank rank = 0; rank < group.size(); ++rank)
    if (is_wanted(rank)) processes.push_back(group.process(rank));
  return make_group(std::move(processes), group.session());
}

// The ranks that may be on this host, ascending. Processes of different jobs may disagree about that, so for
// a group of several jobs this gives all ranks.
std::vector<Rank> nearby_ranks(const Group& group);

// Sets which process the caller is. Groups made earlier keep the rank that they had.
void set_own_process(Process process);

// Defines MPI_GROUP_EMPTY, once.
void define_predefined_groups();

}  // namespace tessera

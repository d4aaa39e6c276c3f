#include "engine/objects/group/group.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "runtime/job.hpp"
#include "runtime/remote_jobs.hpp"

namespace tessera {
namespace {

constinit Process own_process = 0;

std::optional<ProcessRange> as_range(const std::vector<Process>& processes) {
  ProcessRange range{.size = static_cast<int>(processes.size())};
  if (range.size > 0) range.first = processes[0];
  if (range.size > 1) range.stride = static_cast<std::int64_t>(processes[1] - processes[0]);
  for (std::size_t place = 2; place < processes.size(); ++place)
    if (processes[place] - processes[place - 1] != static_cast<Process>(range.stride)) return std::nullopt;
  return range;
}

}  // namespace

Group::Group(ProcessRange range, std::uint32_t session) : range_{range}, session_{session} {
  if (range_.size < 2) range_.stride = 1;
  own_rank_ = rank_of(own_process);
  if (size() > 0 && (runtime::is_of_remote_job(process(0)) || runtime::is_of_remote_job(process(size() - 1))))
    hold_remote_jobs();
}

Group::Group(std::vector<Process> list, std::uint32_t session)
    : range_{.size = static_cast<int>(list.size())}, list_{std::move(list)}, session_{session} {
  const auto own = std::ranges::find(list_, own_process);
  if (own != list_.end()) own_rank_ = static_cast<Rank>(own - list_.begin());
  hold_remote_jobs();
}

void Group::hold_remote_jobs() {
  for (Rank rank = 0; rank < size(); ++rank) {
    if (!runtime::is_of_remote_job(process(rank))) continue;
    runtime::JobHold hold = runtime::hold_job_of(process(rank));
    if (std::ranges::count(remote_jobs_, hold) == 0) remote_jobs_.push_back(std::move(hold));
  }
}

std::vector<Process> Group::processes() const {
  std::vector<Process> processes(size());
  for (Rank rank = 0; rank < size(); ++rank) processes[rank] = process(rank);
  return processes;
}

Rank Group::rank_of(Process process) const {
  if (is_range()) {
    const auto distance = static_cast<std::int64_t>(process - range_.first);
    const std::int64_t rank = distance / range_.stride;
    return distance % range_.stride == 0 && rank >= 0 && rank < size() ? static_cast<int>(rank)
                                                                       : MPI_UNDEFINED;
  }
  const auto process_of = [this](Rank rank) { return list_[rank]; };
  if (ranks_by_process_.empty()) {
    ranks_by_process_.resize(list_.size());
    std::iota(ranks_by_process_.begin(), ranks_by_process_.end(), 0);
    std::ranges::sort(ranks_by_process_, {}, process_of);
  }
  const auto found = std::ranges::lower_bound(ranks_by_process_, process, {}, process_of);
  return found != ranks_by_process_.end() && list_[*found] == process ? *found : MPI_UNDEFINED;
}

Ref<Group> make_group(ProcessRange range, std::uint32_t session) {
  if (range.size > 0) return make<Group>(range, session);
  define_predefined_groups();
  return *find_object<Group>(MPI_GROUP_EMPTY);
}

Ref<Group> make_group(std::vector<Process> processes, std::uint32_t session) {
  if (const auto range = as_range(processes)) return make_group(*range, session);
  return make<Group>(std::move(processes), session);
}

std::vector<Rank> nearby_ranks(const Group& group) {
  std::vector<Rank> ranks;
  if (group.has_remote_jobs()) {
    ranks.resize(group.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    return ranks;
  }
  for (const int process : runtime::host_ranks())
    if (const Rank rank = group.rank_of(static_cast<Process>(process)); rank != MPI_UNDEFINED)
      ranks.push_back(rank);
  std::ranges::sort(ranks);
  return ranks;
}

void set_own_process(Process process) { own_process = process; }

void define_predefined_groups() {
  if (find_object<Group>(MPI_GROUP_EMPTY) == nullptr)
    Predefined<Group>::define(MPI_GROUP_EMPTY, make<Group>(ProcessRange{}, 0U));
}

}  // namespace tessera

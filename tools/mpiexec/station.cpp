#include "tools/mpiexec/station.hpp"

#include <sys/wait.h>

#include "tools/mpiexec/processes.hpp"
#include "tools/mpiexec/surroundings.hpp"

namespace tessera::launcher {

Station::Station(Tree& tree, const Inheritance& inheritance, Descriptor& input)
    : tree_(tree), inheritance_(inheritance), input_(input), capture_(tree) {}

void Station::take(Message& message) {
  JobNumber job = all_jobs;
  const auto dispatch = [&](auto& order) {
    if constexpr (requires { order.job; }) job = order.job;
    if constexpr (requires { this->obey(order); }) obey(order);
  };
  try {
    std::visit(dispatch, message);
  } catch (const std::exception& error) {
    give_up(error, job);
  }
}

void Station::give_up(const std::exception& error, JobNumber job) {
  tree_.send(root, Refused{status_of(error), error.what(), job});
  for (auto& [number, crew] : crews_)
    if (job == all_jobs || job == number) crew.stop_starting();
}

void Station::obey(const Survey& survey) { tree_.send(root, planner_.measure(survey)); }

void Station::obey(const Prepare& order) {
  for (const int appnum : order.appnums)
    if (!order.programs.at(appnum).working_directory.starts_with('/')) require_folder(tree_.settings());

  const Plan& plan = plans_[order.job] = planner_.plan(order);
  Prepared prepared{order.job, this_host_name(), {}, {}};
  for (const Plan::Rank& rank : plan.ranks) {
    prepared.localities.push_back(rank.locality);
    if (order.report_bindings) prepared.bindings.push_back(rank.binding);
  }
  tree_.send(root, std::move(prepared));
}

void Station::obey(Start& start) {
  const auto entry = plans_.extract(start.job);
  if (!entry) return;
  const Plan& plan = entry.mapped();
  try {
    crews_.try_emplace(plan.job, plan, std::move(start), input_, tree_, capture_);
  } catch (const std::exception& error) {
    give_up(error, plan.job);
    for (const Plan::Rank& rank : plan.ranks) tree_.send(root, Ended{{plan.job, rank.rank}});
  }
}

void Station::obey(const End& end) {
  for (auto& [job, crew] : crews_) {
    if (end.job != all_jobs && end.job != job) continue;
    crew.stop_starting();
    crew.signal_all(end.signal);
    crew.signal_all(SIGCONT);
  }
  killed_ |= end.signal == SIGKILL && end.job == all_jobs;
}

void Station::obey(const Forget& forget) {
  plans_.erase(forget.job);
  crews_.erase(forget.job);
}

void Station::obey(const Finish& finish) {
  if (stragglers_end_ == never && tree_.settings().verbose)
    for (const auto& [job, crew] : crews_)
      tree_.send(root, Remark{fmt::format("on {}, {}.", this_host_name(), crew.statistics())});
  stragglers_end_ = Clock::now() + std::chrono::milliseconds(finish.milliseconds_for_stragglers);
  tree_.give_up_connecting();
}

void Station::signal_all(int signal) const {
  for (const auto& [job, crew] : crews_) crew.signal_all(signal);
}

// Of several that ended, the signal names the first.
void Station::on_child_signal(pid_t pid) {
  reap(pid);
  reap_all();
}

// Returns what waitpid did.
pid_t Station::reap(pid_t which) {
  int wait_status = 0;
  const pid_t pid = ::waitpid(which, &wait_status, WNOHANG | WUNTRACED);
  if (pid <= 0) return pid;
  tree_.on_status(pid, wait_status);
  for (auto& [job, crew] : crews_) crew.on_status(pid, wait_status);
  return pid;
}

// Returns whether any child is left.
bool Station::reap_all() {
  pid_t pid = 0;
  do pid = reap(-1);
  while (pid > 0);
  return pid == 0;
}

Time Station::add_interests(std::vector<pollfd>& interests) const {
  if (finished_) return never;
  capture_.add_interests(interests);
  Time wake_at = never;
  for (const auto& [job, crew] : crews_) wake_at = std::min(wake_at, crew.add_interests(interests));
  return wake_at;
}

// One rank is started at a time, so that signals and neighbours are heard in between.
void Station::work() try {
  if (finished_) return;
  for (auto& [job, crew] : crews_) {
    try {
      if (crew.is_starting()) crew.start_next(inheritance_);
    } catch (const std::exception& error) {
      give_up(error, job);
    }
    crew.pump();
  }
  capture_.pump();
  try_to_finish();
} catch (const std::exception& error) {
  give_up(error, all_jobs);
}

// The commands that lead to daemons are children too, so the hosts below finish first.
void Station::try_to_finish() {
  if (stragglers_end_ == never || tree_.has_daemons()) return;
  if (reap_all() && !killed_ && Clock::now() < stragglers_end_) return;
  kill_descendants();
  capture_.finish();
  crews_.clear();
  finished_ = true;
  tree_.say_farewell();
}

void Station::tick() {
  for (auto& [job, crew] : crews_) crew.tick();
}

void Station::abandon() const {
  signal_all(SIGKILL);
  kill_descendants();
  ::_exit(status::failed);
}

}  // namespace tessera::launcher

#include "engine/messaging/failure_monitor.hpp"

#include <algorithm>
#include <optional>
#include <thread>

#include "core/sync/wait.hpp"
#include "runtime/failures.hpp"
#include "runtime/job.hpp"
#include "runtime/messages.hpp"
#include "runtime/remote_jobs.hpp"

namespace tessera {
namespace {

using namespace std::chrono_literals;

void report_death(Worker& worker, Process process, const char* reason) {
  if (worker.failures.are_tolerated()) {
    if (!worker.failures.is_dead(process)) worker.failures.reported.push_back(process);
    return wake(&runtime::record().doorbell);
  }
  // If the peer has crashed its launcher knows more, and should be the first to say so.
  std::this_thread::sleep_for(3s);
  say_and_end_job(fmt::format("rank {} has lost rank {}{} on {}: {}", runtime::rank(),
                              static_cast<std::uint32_t>(process),
                              runtime::is_of_remote_job(process) ? " of a connected job" : "",
                              runtime::job_services().host_name(process), reason));
}

// A process on this host is watched through its pid. The death of one elsewhere shows only on a connection,
// so an empty frame opens one.
void poll_remote_jobs(Worker& worker) {
  for (const Process process : runtime::remote_job_processes()) {
    if (!runtime::is_needed(process) || worker.failures.is_dead(process)) continue;
    runtime::RemoteJobProcess& remote = *runtime::find_remote_job_process(process);
    if (remote.memory == nullptr) {
      if (worker.failures.are_tolerated() && worker.find_peer(process) == nullptr &&
          remote.address_record() != nullptr) {
        worker.peer_of(process).send_control(FrameKind::credit, frame_header(Credit{0}));
        wake(&runtime::record().doorbell);
      }
    } else if (remote.has_exited() && remote.record().state != TESSERA_RANK_FINALIZED) {
      report_death(worker, process, "that process has ended without calling MPI_Finalize");
    }
  }
}

class FailureMonitor final : public Activity {
 public:
  explicit FailureMonitor(Worker& worker) : worker_{worker}, failures_{worker.failures} {}

  Step advance(Request&) override try {
    // A program that only tests never reaches the long wait that makes this check.
    if (++polls_ % polls_per_check_of_remote_jobs == 0 && runtime::knows_remote_jobs())
      poll_remote_jobs(worker_);
    if (ranks_seen_ == runtime::dead_ranks().size() && failures_.reported.empty()) return Step::waiting;
    if (holds_news_back()) return Step::waiting;
    while (ranks_seen_ < runtime::dead_ranks().size())
      failures_.mark_failed(runtime::dead_ranks()[ranks_seen_++]);
    for (const Process process : std::exchange(failures_.reported, {})) failures_.mark_failed(process);
    return Step::advanced;
  } catch (const std::exception& error) {  // Others would wait for ever.
    say_and_end_job(fmt::format("rank {} cannot deal with a failure: {}", runtime::rank(), error.what()));
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr auto grace = 20ms;
  static constexpr unsigned polls_per_check_of_remote_jobs = 4096;

  bool holds_news_back() {
    if (failures_.blocking_collectives > 0) {
      const Clock::time_point now = Clock::now();
      if (!release_time_) release_time_ = now + grace;
      if (now < *release_time_) {
        wake(&runtime::record().doorbell);  // Nothing else would wake it at the release time.
        return true;
      }
    }
    release_time_.reset();
    return false;
  }

  Worker& worker_;
  Failures& failures_;
  std::optional<Clock::time_point> release_time_;
  std::size_t ranks_seen_ = 0;
  unsigned polls_ = 0;
};

}  // namespace

void start_failure_monitor(Worker& worker) {
  worker.start_activity(std::make_unique<FailureMonitor>(worker));
}

void on_peer_lost(const tessera_btl_host* host, Process peer, const char* reason) noexcept {
  Worker& worker = *static_cast<Worker*>(host->runtime);
  if (Peer* known = worker.find_peer(peer)) known->is_lost = true;
  if (reason != nullptr && (!runtime::is_of_remote_job(peer) || runtime::is_needed(peer)))
    report_death(worker, peer, reason);
}

void check_for_silent_losses(Worker& worker) {
  if (!runtime::connected()) return;
  runtime::end_if_abandoned();
  poll_remote_jobs(worker);
}

bool remote_jobs_may_help(Worker& worker) {
  const auto may_help = [&](Process process) {
    if (!runtime::is_needed(process) || worker.failures.is_dead(process)) return false;
    // Even a process that has died ends the wait, once its death is noticed.
    if (worker.failures.are_tolerated()) return true;
    const Peer* peer = worker.find_peer(process);
    return (peer == nullptr || !peer->is_lost) && !runtime::find_remote_job_process(process)->has_exited();
  };
  return runtime::knows_remote_jobs() && std::ranges::any_of(runtime::remote_job_processes(), may_help);
}

void die_of_exclusion() {
  runtime::die(
      fmt::format("rank {} on {} ends, because another process has lost its connection to it, and the "
                  "others go on as if it had died",
                  runtime::rank(), runtime::host_name()));
}

}  // namespace tessera

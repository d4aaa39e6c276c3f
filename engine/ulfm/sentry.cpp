#include "engine/ulfm/sentry.hpp"

#include <algorithm>
#include <optional>
#include <thread>

#include "core/base/immortal.hpp"
#include "core/report/messages.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/ulfm/deaths.hpp"
#include "engine/ulfm/revocation.hpp"
#include "runtime/failures.hpp"
#include "runtime/job.hpp"
#include "runtime/remote_jobs.hpp"

namespace tessera::fault {
namespace {

using namespace std::chrono_literals;

constinit bool is_posted = false;

std::vector<Process>& reported_dead() {
  static Immortal<std::vector<Process>> processes;
  return *processes;
}

void report_death(Process process, const char* reason) {
  if (runtime::tolerates_faults()) {
    if (!is_dead(process)) reported_dead().push_back(process);
    return wake(&runtime::record().doorbell);
  }
  // If the peer has crashed its launcher knows more, and should be the first to say so.
  std::this_thread::sleep_for(3s);
  say_and_end_job(fmt::format("rank {} has lost rank {}{} on {}: {}", runtime::rank(),
                              static_cast<std::uint32_t>(process),
                              runtime::is_of_remote_job(process) ? " of a connected job" : "",
                              runtime::job_services().host_name(process), reason));
}

// One on this host is watched through its pid. One elsewhere is missed only by a connection, so it gets one.
void poll_remote_jobs() {
  for (const Process process : runtime::remote_job_processes()) {
    if (!runtime::is_needed(process) || is_dead(process)) continue;
    const runtime::RemoteJobProcess& stranger = *runtime::find_remote_job_process(process);
    if (stranger.memory == nullptr) {
      if (runtime::tolerates_faults() && !stranger.address_records.empty() && find_peer(process) == nullptr) {
        peer_of(process).send_control(FrameKind::credit, frame_header(Credit{0}));
        wake(&runtime::record().doorbell);
      }
    } else if (stranger.has_exited() && stranger.record().state != TESSERA_RANK_FINALIZED) {
      report_death(process, "that process has ended without calling MPI_Finalize");
    }
  }
}

class Sentry final : public Activity {
 public:
  Step advance(Request&) override try {
    bool any_news = take_revocations();
    if (!runtime::tolerates_faults()) {
      is_posted = false;
      return Step::done;
    }
    // Calls that only test never come to a long wait.
    if (++looks_ % polls_per_check_of_remote_jobs == 0 && runtime::knows_remote_jobs()) poll_remote_jobs();
    if (holds_news_back()) return any_news ? Step::advanced : Step::waiting;
    for (; ranks_seen_ < runtime::dead_ranks().size(); any_news = true)
      declare_dead(runtime::dead_ranks()[ranks_seen_++]);
    for (const Process process : std::exchange(reported_dead(), {})) {
      declare_dead(process);
      any_news = true;
    }
    return any_news ? Step::advanced : Step::waiting;
  } catch (const std::exception& error) {  // Others would wait for ever.
    say_and_end_job(fmt::format("rank {} cannot deal with a failure: {}", runtime::rank(), error.what()));
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr auto grace = 20ms;
  static constexpr unsigned polls_per_check_of_remote_jobs = 4096;

  bool holds_news_back() {
    if (InCollective::count > 0 && (ranks_seen_ < runtime::dead_ranks().size() || !reported_dead().empty())) {
      const Clock::time_point now = Clock::now();
      if (!release_time_) release_time_ = now + grace;
      if (now < *release_time_) {
        wake(&runtime::record().doorbell);  // Nobody else will when the time has come.
        return true;
      }
    }
    release_time_.reset();
    return false;
  }

  std::optional<Clock::time_point> release_time_;
  std::size_t ranks_seen_ = 0;
  unsigned looks_ = 0;
};

}  // namespace

void post_sentry() {
  if (std::exchange(is_posted, true)) return;
  const Ref<Request> request = make<Request>();
  request->activity = std::make_unique<Sentry>();
  drive(*request);
}

void on_peer_lost(Process peer, const char* reason) noexcept {
  if (Peer* known = find_peer(peer)) known->is_lost = true;
  if (reason != nullptr && (!runtime::is_of_remote_job(peer) || runtime::is_needed(peer)))
    report_death(peer, reason);
}

void look_for_losses() {
  runtime::end_if_abandoned();
  poll_remote_jobs();
}

bool remote_jobs_may_help() {
  return runtime::knows_remote_jobs() &&
         std::ranges::any_of(runtime::remote_job_processes(), [](Process stranger) {
           if (!runtime::is_needed(stranger) || is_dead(stranger)) return false;
           const Peer* peer = find_peer(stranger);
           // One that has died still ends the wait, once that is noticed.
           return runtime::tolerates_faults() || !((peer != nullptr && peer->is_lost) ||
                                                   runtime::find_remote_job_process(stranger)->has_exited());
         });
}

}  // namespace tessera::fault

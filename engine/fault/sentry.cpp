#include "engine/fault/sentry.hpp"

#include <algorithm>
#include <optional>
#include <thread>

#include "core/immortal.hpp"
#include "core/messages.hpp"
#include "engine/fault/deaths.hpp"
#include "engine/fault/revocation.hpp"
#include "engine/progress/progress.hpp"
#include "frameworks/pmi/deaths.hpp"
#include "frameworks/pmi/pmi.hpp"
#include "frameworks/pmi/strangers.hpp"

namespace tessera::fault {
namespace {

using namespace std::chrono_literals;

constinit bool is_posted = false;

std::vector<Process>& reported_dead() {
  static Immortal<std::vector<Process>> processes;
  return *processes;
}

void report_death(Process process, const char* reason) {
  if (pmi::tolerates_faults()) {
    if (!is_dead(process)) reported_dead().push_back(process);
    return wake(&pmi::record().doorbell);
  }
  // If the peer has crashed its launcher knows more, and should be the first to say so.
  std::this_thread::sleep_for(3s);
  say_and_end_job(fmt::format("rank {} has lost rank {}{} on {}: {}", pmi::rank(),
                              static_cast<std::uint32_t>(process),
                              pmi::is_stranger(process) ? " of a connected job" : "",
                              pmi::job_services().host_name(process), reason));
}

// One on this host is watched through its pid. One elsewhere is missed only by a connection, so it gets one.
void look_at_strangers() {
  for (const Process process : pmi::known_strangers()) {
    if (!pmi::is_needed(process) || is_dead(process)) continue;
    const pmi::Stranger& stranger = *pmi::find_stranger(process);
    if (stranger.memory == nullptr) {
      if (pmi::tolerates_faults() && !stranger.cards.empty() && find_peer(process) == nullptr) {
        peer_of(process).send_control(FrameKind::credit, frame_header(Credit{0}));
        wake(&pmi::record().doorbell);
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
    if (!pmi::tolerates_faults()) {
      is_posted = false;
      return Step::done;
    }
    // Calls that only test never come to a long wait.
    if (++looks_ % looks_per_round_of_strangers == 0 && pmi::has_met_strangers()) look_at_strangers();
    if (holds_news_back()) return any_news ? Step::advanced : Step::waiting;
    for (; ranks_seen_ < pmi::dead_ranks().size(); any_news = true)
      declare_dead(pmi::dead_ranks()[ranks_seen_++]);
    for (const Process process : std::exchange(reported_dead(), {})) {
      declare_dead(process);
      any_news = true;
    }
    return any_news ? Step::advanced : Step::waiting;
  } catch (const std::exception& error) {  // Others would wait for ever.
    say_and_end_job(fmt::format("rank {} cannot deal with a failure: {}", pmi::rank(), error.what()));
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr auto grace = 20ms;
  static constexpr unsigned looks_per_round_of_strangers = 4096;

  bool holds_news_back() {
    if (InCollective::count > 0 && (ranks_seen_ < pmi::dead_ranks().size() || !reported_dead().empty())) {
      const Clock::time_point now = Clock::now();
      if (!release_time_) release_time_ = now + grace;
      if (now < *release_time_) {
        wake(&pmi::record().doorbell);  // Nobody else will when the time has come.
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
  if (reason != nullptr && (!pmi::is_stranger(peer) || pmi::is_needed(peer))) report_death(peer, reason);
}

void look_for_losses() {
  pmi::end_if_abandoned();
  look_at_strangers();
}

bool strangers_may_help() {
  return pmi::has_met_strangers() && std::ranges::any_of(pmi::known_strangers(), [](Process stranger) {
           if (!pmi::is_needed(stranger) || is_dead(stranger)) return false;
           const Peer* peer = find_peer(stranger);
           // One that has died still ends the wait, once that is noticed.
           return pmi::tolerates_faults() ||
                  !((peer != nullptr && peer->is_lost) || pmi::find_stranger(stranger)->has_exited());
         });
}

}  // namespace tessera::fault

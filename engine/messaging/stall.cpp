#include "engine/messaging/stall.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <atomic>
#include <cstring>

#include "core/base/text.hpp"
#include "core/os/call_sites.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/symbols.hpp"
#include "core/sync/lock.hpp"
#include "engine/messaging/failure_monitor.hpp"
#include "engine/messaging/progress.hpp"
#include "frameworks/hook/hook.hpp"
#include "runtime/job.hpp"
#include "runtime/messages.hpp"

namespace tessera {
namespace {

using namespace std::chrono_literals;

constexpr auto polling_interval = 200us;
constexpr auto launcher_check_interval = 1s;

constinit int stalled_threads = 0;

bool has_other_threads() {
  struct stat tasks {};
  constexpr nlink_t links_of_one_thread = 3;
  return stat("/proc/self/task", &tasks) != 0 ||
         tasks.st_nlink != links_of_one_thread + (concurrency.has_progress_thread ? 1 : 0);
}

// Below MPI_THREAD_MULTIPLE no other thread may call MPI while this one waits in it, except to open a
// session.
bool other_threads_may_help() {
  if (concurrency.has_progress_thread && !concurrency.progress_thread_is_asleep) return true;
  return concurrency.calls_may_overlap && has_other_threads();
}

// A session that another thread has yet to open could end the wait of a rank that has opened its own.
void show_threads() {
  const std::uint32_t threading = (concurrency.sessions_with_threads > 0 ? TESSERA_HAS_THREADED_SESSION : 0) |
                                  (has_other_threads() ? TESSERA_HAS_OTHER_THREADS : 0);
  std::atomic_ref{runtime::record().threading}.store(threading, std::memory_order_relaxed);
}

bool others_may_help() { return other_threads_may_help() || remote_jobs_may_help(main_worker()); }

bool is_being_debugged() {
  const Descriptor file{open("/proc/self/status", O_RDONLY | O_CLOEXEC)};
  char status[1024] = {};
  if (read(file.get(), status, sizeof status - 1) <= 0) return false;
  return std::strstr(status, "TracerPid:") != nullptr && std::strstr(status, "TracerPid:\t0\n") == nullptr;
}

// With no launcher to watch it, a job of one rank must see for itself that nobody can wake it.
void end_if_waiting_for_itself(const std::string& wait) {
  const tessera_rank_record& record = runtime::record();
  if (runtime::watched_by_launcher() || runtime::size() != 1) return;
  if (record.doubt != 0 || record.detection_off != 0 || is_being_debugged()) return;
  say_and_end_job(
      fmt::format("deadlock: the only rank waits for itself.\n  rank 0: {}\n"
                  "A program that needs several ranks must be started with mpiexec -n N.",
                  mca::replace_all(wait, "\n", "\n      ")));
}

std::string describe_call(WaitDescription description) {
  const std::string awaited = description.write(description.closure);
  return fmt::format("{}{}{}\ncalled in {}", current_call(), awaited.empty() ? "" : " ", awaited,
                     mark_of(calling_site()));
}

void copy_text(std::string_view text, std::span<char> room) {
  room[text.copy(room.data(), room.size() - 1)] = '\0';
}

// launch.h has the protocol.
void write_notice(std::string_view text, std::int64_t polled_at) {
  tessera_rank_notice* notice = runtime::notice();
  if (notice == nullptr) return;
  std::atomic_ref{notice->polled_at}.store(0, std::memory_order_relaxed);
  std::atomic_thread_fence(std::memory_order_release);
  copy_text(text, notice->text);
  notice->holds_sends = held_sends > 0 ? 1 : 0;
  std::atomic_ref{notice->polled_at}.store(polled_at, std::memory_order_release);
}

// Shows the wait in the rank's record for as long as it lives; launch.h has the protocol.
class StallNotice {
 public:
  explicit StallNotice(const std::string& wait) {
    if (stalled_threads++ > 0) return;
    tessera_rank_record& record = runtime::record();
    copy_text(with_sites_unnamed(wait), record.wait_text);
    write_notice(wait, 0);
    const btl::TrafficCount traffic = main_worker().transports.count_traffic();
    record.traffic_sent = traffic.sent;
    record.traffic_received = traffic.received;
    std::atomic_ref{record.doubt}.store(others_may_help() || !traffic.certain, std::memory_order_relaxed);
    show_threads();
    advance_epoch();
  }

  ~StallNotice() {
    if (--stalled_threads == 0) advance_epoch();
  }

  StallNotice(const StallNotice&) = delete;
  StallNotice& operator=(const StallNotice&) = delete;

 private:
  // Publishes the text to the launcher's scan, and comes before any work that follows.
  static void advance_epoch() {
    std::atomic_ref{runtime::record().asleep_epoch}.fetch_add(1, std::memory_order_seq_cst);
  }
};

}  // namespace

constinit const Networks worker_networks{
    .prepare_to_sleep =
        [](int* descriptors) { return main_worker().transports.prepare_to_sleep(descriptors); },
    .poll = move_frames};

void doubt_shown_wait() {
  // Comes before the next announcement of a sleep, which the launcher reads first.
  if (stalled_threads > 0) std::atomic_ref{runtime::record().doubt}.store(1, std::memory_order_seq_cst);
}

void show_polling_now_and_then(WaitDescription description) {
  constexpr std::int64_t interval = TESSERA_POLLING_SHOWS_NANOSECONDS / 4;
  static constinit std::atomic<std::int64_t> shown_at = 0;  // Only paces the notices.
  timespec clock{};
  ::clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
  const std::int64_t now = clock.tv_sec * std::nano::den + clock.tv_nsec;
  if (now - shown_at.load(std::memory_order_relaxed) < interval) return;
  // The first time only starts the clock, so a short job pays nothing.
  if (shown_at.exchange(now, std::memory_order_relaxed) == 0 || !runtime::connected()) return;
  const Widened widened;
  if (stalled_threads == 0) write_notice("polling with " + describe_call(description), now);
}

bool may_sleep_long() { return main_worker().transports.all_wake_sleepers() && !TimedWait::any(); }

void sleep_until_woken(Backoff& backoff, WaitDescription description) {
  if (!may_sleep_long()) {
    backoff.sleep(polling_interval, &worker_networks);
    return;
  }
  if (backoff.is_napping()) {
    backoff.sleep(launcher_check_interval, &worker_networks);
    return;
  }
  hook::flush();  // The job may well be ended during so long a wait.
  const std::string wait = describe_call(description);
  const StallNotice notice{wait};
  for (auto slept = 0s; held_sends == 0 || slept < longest_hold; slept += launcher_check_interval) {
    // Asked before the sleep: a thread that has gone since may have ended the wait first.
    const bool doubt = others_may_help() || !main_worker().transports.count_traffic().certain;
    if (backoff.sleep(launcher_check_interval, &worker_networks)) return;
    if (!doubt) std::atomic_ref{runtime::record().doubt}.store(0, std::memory_order_relaxed);
    show_threads();
    check_for_silent_losses(main_worker());
    hook::flush();
    if (held_sends == 0) end_if_waiting_for_itself(wait);
  }
}

}  // namespace tessera

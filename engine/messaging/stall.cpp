#include "engine/messaging/stall.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <atomic>
#include <cstring>

#include "core/os/descriptor.hpp"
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

// Below MPI_THREAD_MULTIPLE no other thread may call MPI while this one waits in it, but to open a session.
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
void end_if_waiting_for_itself() {
  const tessera_rank_record& record = runtime::record();
  if (runtime::watched_by_launcher() || runtime::size() != 1) return;
  if (record.doubt != 0 || record.detection_off != 0 || is_being_debugged()) return;
  std::string text = "deadlock: the only rank waits for itself.\n  rank 0: ";
  for (const char letter : std::string_view{record.wait_text}) {
    text += letter != '\n' && static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
    if (letter == '\n') text += "      ";
  }
  say_and_end_job(text + "\nA program that needs several ranks must be started with mpiexec -n N.");
}

// Shows the wait in the rank's record for as long as it lives; launch.h has the protocol.
class StallNotice {
 public:
  explicit StallNotice(const std::string& awaited) {
    if (stalled_threads++ > 0) return;
    tessera_rank_record& record = runtime::record();
    const char* space = awaited.empty() ? "" : " ";
    *fmt::format_to_n(record.wait_text, sizeof record.wait_text - 1, "{}{}{}", current_call(), space, awaited)
         .out = '\0';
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
  const StallNotice notice{description.write(description.closure)};
  while (true) {
    // Asked before the sleep: a thread that has gone since may have ended the wait first.
    const bool doubt = others_may_help() || !main_worker().transports.count_traffic().certain;
    if (backoff.sleep(launcher_check_interval, &worker_networks)) return;
    if (!doubt) std::atomic_ref{runtime::record().doubt}.store(0, std::memory_order_relaxed);
    show_threads();
    check_for_silent_losses(main_worker());
    end_if_waiting_for_itself();
  }
}

}  // namespace tessera

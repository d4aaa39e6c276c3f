#include "core/sync/wait.hpp"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <ctime>
#include <span>
#include <utility>

#include "core/sync/lock.hpp"
#include "core/sync/wake_socket.hpp"

namespace tessera {
namespace {

using namespace std::chrono_literals;

// Some microseconds: longer than a peer needs to answer, and far shorter than a time slice.
constexpr std::uint32_t spins_with_own_cpu = 256;

// How long a wait yields before it sleeps. Sleeping and being woken costs only tens of microseconds.
constexpr auto yielding_time = 2ms;

// A wake-up can be lost just as the sleep is announced, so the first sleep is short, and another poll follows
// it. In practice that is enough, and it is all there is where membarrier is denied.
constexpr auto first_nap = 1ms;

// The membarrier interrupts every rank of the host, those that compute too. So only a wait that has napped
// for this long pays for the certainty that a sleep without an end needs.
constexpr auto napping_time = 100ms;

// A sleep polls the networks at intervals of an eighth of its length so far, within these bounds. So a
// descriptor that misses an event prolongs a wait by little, and an idle rank wakes ten times a second.
constexpr int poll_divisor = 8;
constexpr std::chrono::nanoseconds shortest_sleep = 500us;
constexpr std::chrono::nanoseconds longest_sleep = 100ms;

// The doorbell's low bits say how the process sleeps. The bits above count announcements of sleep, so that a
// thread never sleeps on a later announcement than the one that it saw.
constexpr unsigned manner_bits = 2;

constinit tessera_doorbell private_doorbell = TESSERA_AWAKE;
constinit tessera_doorbell* own_doorbell = &private_doorbell;
// Near the end, so that every process, and every test, wraps it.
constinit std::uint32_t announcements = UINT32_MAX - 1;
constinit bool host_is_oversubscribed = false;

constinit int wake_socket = -1;
// One thread sleeps on the descriptors, and any others on the futex until it wakes them.
constinit bool descriptors_watched = false;

std::atomic_ref<tessera_doorbell> doorbell() { return std::atomic_ref{*own_doorbell}; }
tessera_rank_record& own_record() { return *reinterpret_cast<tessera_rank_record*>(own_doorbell); }

timespec as_timespec(std::chrono::nanoseconds time) {
  return {.tv_sec = time / 1s, .tv_nsec = (time % 1s).count()};
}

// The launcher may see this rank as asleep, and must not report a deadlock while the rank receives a frame.
// If a frame comes, the record's `doubt` flag stays set until the rank describes its next wait.
bool poll_finds_work(const Networks& networks) {
  if (networks.poll == nullptr) return false;
  const std::atomic_ref doubt{own_record().doubt};
  const std::uint32_t before = doubt.exchange(1, std::memory_order_seq_cst);
  if (networks.poll()) return true;
  doubt.store(before, std::memory_order_seq_cst);
  return false;
}

std::chrono::nanoseconds time_until_poll(const Networks& networks, std::span<const int> descriptors,
                                         std::chrono::steady_clock::time_point asleep_since) {
  if (networks.poll == nullptr) return std::chrono::nanoseconds::max();
  if (std::ranges::any_of(descriptors, [](int descriptor) { return descriptor < 0; })) return shortest_sleep;
  return std::clamp((std::chrono::steady_clock::now() - asleep_since) / poll_divisor, shortest_sleep,
                    longest_sleep);
}

// Sleeps until the wake socket gets a datagram, at the latest. Returns whether one of the descriptors is
// readable.
bool watch(std::span<const int> descriptors, std::chrono::nanoseconds limit) {
  pollfd watched[most_descriptors + 1] = {{wake_socket, POLLIN, 0}};
  nfds_t count = 1;
  for (const int descriptor : descriptors) watched[count++] = {descriptor, POLLIN, 0};
  const timespec timeout = as_timespec(limit);
  descriptors_watched = true;
  int ready = 0;
  {
    const Unlocked unlocked{Unlocked::to_wait};
    ready = ppoll(watched, count, &timeout, nullptr);
  }
  descriptors_watched = false;
  if (watched[0].revents == 0) return ready > 0;
  drain_wakeups(wake_socket);
  return ready > 1;
}

}  // namespace

void configure_waiting(tessera_doorbell* doorbell, bool oversubscribed) {
  own_doorbell = doorbell;
  host_is_oversubscribed = oversubscribed;
  Backoff::spins = oversubscribed ? 0 : spins_with_own_cpu;
  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0);
}

void wake(tessera_doorbell* doorbell) {
  // Publishes the waker's work to the acquiring loads in Backoff.
  const tessera_doorbell was = std::atomic_ref{*doorbell}.exchange(TESSERA_AWAKE, std::memory_order_acq_rel);
  if (was == TESSERA_AWAKE) return;
  syscall(SYS_futex, doorbell, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
  if ((was & TESSERA_SLEEPS_ON_DESCRIPTOR) != 0)
    send_wakeup(*reinterpret_cast<const tessera_rank_record*>(doorbell));
}

void allow_sleep_on_descriptors() {
  if (wake_socket < 0) wake_socket = open_wake_socket(own_record());
}

bool has_sleeping_threads() { return Backoff::sleeping_threads.load(std::memory_order_relaxed) > 0; }

void wake_own_threads() {
  if (has_sleeping_threads()) wake(own_doorbell);
}

bool is_oversubscribed() { return host_is_oversubscribed; }

void yield_if_oversubscribed() {
  if (!host_is_oversubscribed) return;
  const Unlocked unlocked{Unlocked::to_wait};
  sched_yield();
}

void yield_keeping_locks() {
  if (host_is_oversubscribed) sched_yield();
}

bool Backoff::pause_longer() {
  pauses_ = spins;
  if (phase_ == Phase::spinning) {
    phase_ = Phase::yielding;
    phase_ends_ = std::chrono::steady_clock::now() + yielding_time;
  } else if (phase_ == Phase::yielding && std::chrono::steady_clock::now() > phase_ends_) {
    announce_sleep();
    return true;
  }
  if (phase_ == Phase::yielding) {
    // A message that comes during the system call is seen late, so most of the time still goes to spinning.
    pauses_ = spins - spins / 4;
    const Unlocked unlocked{Unlocked::to_wait};
    sched_yield();
    return true;
  }
  if (!has_rung()) return false;
  // The doorbell rang, but for another thread. A narrow call goes back to spinning: announcing another sleep
  // at once takes all locks, and so would stop all threads at each of their messages.
  if (narrow_locks_ != 0) {
    library_lock::narrow(std::exchange(narrow_locks_, 0));
    phase_ = Phase::spinning;
  } else {
    announce_sleep();
  }
  return true;
}

// The poll between the announcement and the sleep must cover all workers.
void Backoff::announce_sleep() {
  if (const LockSet before = library_lock::widen(); before != all_locks) narrow_locks_ = before;
  announcement_ = doorbell().load(std::memory_order_acquire);  // Another thread may be asleep already.
  if (announcement_ == TESSERA_AWAKE) {
    announcement_ = ++announcements << manner_bits |
                    (wake_socket < 0 ? TESSERA_SLEEPS_ON_FUTEX : TESSERA_SLEEPS_ON_DESCRIPTOR);
    doorbell().store(announcement_, std::memory_order_seq_cst);
  }
  phase_ = Phase::announced;
  phase_ends_ = std::chrono::steady_clock::now() + napping_time;
}

// Pairs with the exchange in wake.
bool Backoff::has_rung() const { return doorbell().load(std::memory_order_acquire) != announcement_; }

bool Backoff::sleep(std::chrono::nanoseconds limit, const Networks* networks) {
  if (phase_ == Phase::ordered) return sleep_once(limit, networks);
  const std::chrono::nanoseconds nap = phase_ == Phase::announced ? first_nap : napping_time;
  phase_ = Phase::napped;
  if (sleep_once(std::min(limit, nap), networks) || std::chrono::steady_clock::now() < phase_ends_)
    return true;
  // A peer publishes a message and then reads the doorbell, with no fence between. This replaces that fence:
  // afterwards either the peer sees the announcement or the waiter's next poll sees the message.
  syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0);
  phase_ = Phase::ordered;
  return true;
}

bool Backoff::sleep_once(std::chrono::nanoseconds limit, const Networks* networks) {
  const bool watches_descriptors = networks != nullptr && wake_socket >= 0 && !descriptors_watched;
  return watches_descriptors ? sleep_on_descriptors(limit, *networks) : sleep_on_futex(limit);
}

bool Backoff::sleep_on_futex(std::chrono::nanoseconds limit) {
  const timespec timeout = as_timespec(limit);
  tessera_doorbell* const word = own_doorbell;  // Only a lock's holder may read the pointer.
  ++sleeping_threads;
  {
    const Unlocked unlocked{Unlocked::to_wait};
    syscall(SYS_futex, word, FUTEX_WAIT, announcement_, &timeout, nullptr, 0);
  }
  --sleeping_threads;
  return has_rung();
}

bool Backoff::sleep_on_descriptors(std::chrono::nanoseconds limit, const Networks& networks) {
  while (limit > 0ns) {
    int stored[most_descriptors];
    const int count = networks.prepare_to_sleep(stored);
    if (count < 0) return true;
    // On an RDMA card, a packet that came after the last poll but before the arming raises no event.
    if (poll_finds_work(networks)) {
      reset();
      return true;
    }
    const std::span<const int> descriptors{stored, static_cast<std::size_t>(count)};
    const auto length = std::min(limit, time_until_poll(networks, descriptors, phase_ends_ - napping_time));
    ++sleeping_threads;
    const bool is_ready = watch(descriptors, length);
    --sleeping_threads;
    if (is_ready || has_rung()) return true;
    limit -= length;
  }
  return false;
}

void Backoff::become_busy() {
  if (has_sleeping_threads()) {
    wake(own_doorbell);
  } else if (phase_ >= Phase::announced) {
    doorbell().store(TESSERA_AWAKE, std::memory_order_relaxed);  // Only spares peers a system call.
  }
  if (narrow_locks_ != 0) library_lock::narrow(std::exchange(narrow_locks_, 0));
  phase_ = Phase::spinning;
}

}  // namespace tessera

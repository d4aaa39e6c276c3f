#include "core/wait.hpp"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <ctime>

#include "core/lock.hpp"
#include "core/wake_socket.hpp"

namespace tessera {
namespace {

using namespace std::chrono_literals;

// Some microseconds: longer than a peer needs to answer, and far shorter than a time slice.
constexpr std::uint32_t spins_with_own_cpu = 256;

// Going to sleep and being woken costs tens of microseconds, which is little beside this.
constexpr auto yielding_time = 2ms;

// Where membarrier is denied, to this process or to a peer, a wake-up can be lost just as the sleep is
// announced. The first sleep is therefore short, and another look follows it.
constexpr auto first_nap = 1ms;

// The bits above these count announcements, so that a thread never sleeps on a later one than it saw.
constexpr unsigned manner_bits = 2;

constinit tessera_doorbell private_doorbell = TESSERA_AWAKE;
constinit tessera_doorbell* own_doorbell = &private_doorbell;
constinit std::uint32_t announcements = 0;
constinit bool cpus_are_short = false;

int (*prepare_descriptors)(int*) = nullptr;
constinit int wake_socket = -1;
// One thread sleeps on the descriptors, and any others on the futex until it wakes them.
constinit bool descriptors_watched = false;

std::atomic_ref<tessera_doorbell> doorbell() { return std::atomic_ref{*own_doorbell}; }

}  // namespace

void configure_waiting(tessera_doorbell* doorbell, bool crowded) {
  own_doorbell = doorbell;
  cpus_are_short = crowded;
  Backoff::spins = crowded ? 0 : spins_with_own_cpu;
  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0);
}

void wake(tessera_doorbell* doorbell) {
  // Publishes the waker's work to the acquiring loads in Backoff.
  const tessera_doorbell was = std::atomic_ref{*doorbell}.exchange(TESSERA_AWAKE, std::memory_order_acq_rel);
  if (was == TESSERA_AWAKE) return;
  syscall(SYS_futex, doorbell, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
  if ((was & TESSERA_SLEEPS_ON_DESCRIPTOR) != 0)
    knock(*reinterpret_cast<const tessera_rank_record*>(doorbell));
}

void wait_on_descriptors(int (*prepare)(int* descriptors)) {
  if (wake_socket < 0) wake_socket = open_wake_socket(*reinterpret_cast<tessera_rank_record*>(own_doorbell));
  prepare_descriptors = prepare;
}

void wake_own_threads() {
  if (Backoff::sleeping_threads > 0) wake(own_doorbell);
}

void yield_if_crowded() {
  if (!cpus_are_short) return;
  const Unlocked unlocked;
  sched_yield();
}

bool Backoff::pause_longer() {
  pauses_ = spins;
  if (phase_ == Phase::spinning) {
    phase_ = Phase::yielding;
    yield_until_ = std::chrono::steady_clock::now() + yielding_time;
  } else if (phase_ == Phase::yielding && std::chrono::steady_clock::now() > yield_until_) {
    announce_sleep();
    return true;
  }
  if (phase_ == Phase::yielding) {
    const Unlocked unlocked;
    sched_yield();
    return true;
  }
  if (doorbell().load(std::memory_order_acquire) != announcement_) {  // Pairs with the exchange in wake.
    announce_sleep();
    return true;
  }
  if (phase_ == Phase::napped) return false;
  phase_ = Phase::napped;
  sleep(first_nap);
  return true;
}

// A peer publishes a message and then reads the doorbell, with no fence between. The barrier stands in for
// that fence: afterwards either the peer sees the announcement or the waiter's next look sees the message.
void Backoff::announce_sleep() {
  announcement_ = doorbell().load(std::memory_order_acquire);  // Another thread may be asleep already.
  if (announcement_ == TESSERA_AWAKE) {
    announcement_ = ++announcements << manner_bits |
                    (wake_socket < 0 ? TESSERA_SLEEPS_ON_FUTEX : TESSERA_SLEEPS_ON_DESCRIPTOR);
    doorbell().store(announcement_, std::memory_order_seq_cst);
  }
  syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0);
  phase_ = Phase::announced;
}

bool Backoff::sleep(std::chrono::nanoseconds limit) {
  const timespec timeout{.tv_sec = limit / 1s, .tv_nsec = (limit % 1s).count()};
  bool ready = false;
  ++sleeping_threads;
  if (prepare_descriptors != nullptr && !descriptors_watched) {
    ready = sleep_on_descriptors(timeout);
  } else {
    tessera_doorbell* const word = own_doorbell;  // Only the lock's holder may read the pointer.
    const Unlocked unlocked;
    syscall(SYS_futex, word, FUTEX_WAIT, announcement_, &timeout, nullptr, 0);
  }
  --sleeping_threads;
  return ready ||
         doorbell().load(std::memory_order_acquire) != announcement_;  // Pairs with the exchange in wake.
}

bool Backoff::sleep_on_descriptors(const timespec& timeout) {
  int descriptors[most_descriptors];
  const int count = prepare_descriptors(descriptors);
  if (count < 0) return true;
  pollfd watched[most_descriptors + 1] = {{wake_socket, POLLIN, 0}};
  for (int index = 0; index < count; ++index) watched[index + 1] = {descriptors[index], POLLIN, 0};
  descriptors_watched = true;
  int ready = 0;
  {
    const Unlocked unlocked;
    ready = ppoll(watched, count + 1, &timeout, nullptr);
  }
  descriptors_watched = false;
  if (watched[0].revents == 0) return ready > 0;
  forget_knocks(wake_socket);
  return ready > 1;
}

void Backoff::become_busy() {
  if (sleeping_threads > 0) {
    wake(own_doorbell);
  } else if (phase_ >= Phase::announced) {
    doorbell().store(TESSERA_AWAKE, std::memory_order_relaxed);  // Only spares peers a system call.
  }
  phase_ = Phase::spinning;
}

}  // namespace tessera

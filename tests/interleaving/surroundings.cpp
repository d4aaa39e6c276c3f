// What the product's code finds in place of the system, the heap, the library's lock and the wake socket.
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <sys/syscall.h>

#include <cstdarg>

#include "core/sync/lock.hpp"
#include "core/sync/wait.hpp"
#include "core/sync/wake_socket.hpp"
#include "explorer.hpp"
#include "kernel.hpp"
#include "waiting.hpp"

using namespace tessera::interleaving;

namespace {

bool has_lock = false;
void* wake_socket = nullptr;

// A sleep below a second is a nap. It ends by itself, which may be at once, and so guarantees nothing.
bool is_nap(const timespec* timeout) { return timeout->tv_sec == 0; }

// The address only names the mutex to the modelled kernel. One process of a program has threads.
void* library_mutex() { return &has_lock; }

}  // namespace

extern "C" long syscall(long number, ...) {
  std::va_list arguments;
  va_start(arguments, number);
  if (number == SYS_membarrier) {
    if (va_arg(arguments, int) == MEMBARRIER_CMD_GLOBAL_EXPEDITED) kernel::membarrier();
  } else if (number == SYS_futex) {
    auto* word = va_arg(arguments, std::uint32_t*);
    const int operation = va_arg(arguments, int);
    const auto expected = va_arg(arguments, std::uint32_t);
    if (operation == FUTEX_WAKE) kernel::futex_wake(word);
    if (operation == FUTEX_WAIT && !is_nap(va_arg(arguments, timespec*))) kernel::futex_wait(word, expected);
  } else {
    report("a system call has no model");
  }
  va_end(arguments);
  return 0;
}

extern "C" int ppoll(pollfd* watched, nfds_t, const timespec* timeout, const sigset_t*) {
  if (is_nap(timeout)) return 0;
  kernel::await_datagram(wake_socket);
  watched[0].revents = POLLIN;
  return 1;
}

extern "C" int sched_yield() { return 0; }

// Each call advances the clock by a second, so that a wait yields only once.
std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  static time_point time;
  return time += std::chrono::seconds{1};
}

// The heap lies among the library's variables, so that each process has its own, and it is rewound with them.
void* operator new(std::size_t bytes) {
  alignas(std::max_align_t) static std::byte heap[2048];
  static std::size_t used = 0;
  void* start = &heap[used];
  used += (bytes + alignof(std::max_align_t) - 1) & -alignof(std::max_align_t);
  if (used > sizeof heap) report("the heap is too small");
  return start;
}

void operator delete(void*) noexcept {}
void operator delete(void*, std::size_t) noexcept {}

void tessera::interleaving::allow_threads() { has_lock = true; }

Call::Call() {
  if (has_lock) kernel::lock(library_mutex());
}

Call::~Call() {
  if (!has_lock) return;
  tessera::wake_own_threads();
  kernel::unlock(library_mutex());
}

namespace tessera {

Unlocked::Unlocked(Purpose) : call_{current_call}, was_held_{has_lock} {
  if (was_held_) kernel::unlock(library_mutex());
}

Unlocked::~Unlocked() {
  if (was_held_) kernel::lock(library_mutex());
  current_call = call_;
}

int open_wake_socket(tessera_rank_record& own) {
  wake_socket = own.wake_address;
  return 0;
}

void send_wakeup(const tessera_rank_record& sleeper) {
  kernel::send_datagram(const_cast<tessera_rank_record&>(sleeper).wake_address);
}

void drain_wakeups(int) { kernel::drain_datagrams(wake_socket); }

}  // namespace tessera

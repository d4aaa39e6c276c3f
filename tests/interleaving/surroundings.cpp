// What the product's code finds in place of the system, the heap, the library's lock and the wake socket.
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <sys/syscall.h>

#include <cstdarg>
#include <memory>
#include <tuple>
#include <utility>

#include "core/sync/lock.hpp"
#include "core/sync/wait.hpp"
#include "core/sync/wake_socket.hpp"
#include "explorer.hpp"
#include "kernel.hpp"
#include "waiting.hpp"

using namespace tessera::interleaving;

namespace {

bool has_lock = false;
bool yields_only_to_poll = false;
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
    if ((va_arg(arguments, int) & (MEMBARRIER_CMD_GLOBAL_EXPEDITED | MEMBARRIER_CMD_PRIVATE_EXPEDITED)) != 0)
      kernel::membarrier();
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

extern "C" int sched_yield() {
  if (yields_only_to_poll) drop_execution();
  return 0;
}

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) {
  kernel::lock(mutex);
  return 0;
}

// A try that fails would only be repeated, so it waits too.
extern "C" int pthread_mutex_trylock(pthread_mutex_t* mutex) { return pthread_mutex_lock(mutex); }

extern "C" int pthread_mutex_unlock(pthread_mutex_t* mutex) {
  kernel::unlock(mutex);
  return 0;
}

// Each call advances the clock by a second, so that a wait yields only once.
std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  static time_point time;
  return time += std::chrono::seconds{1};
}

// The heap lies among the library's variables, so that each process has its own, and it is rewound with them.
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  static std::byte heap[4096];
  static void* next = heap;
  static std::size_t room = sizeof heap;
  if (std::align(static_cast<std::size_t>(alignment), bytes, next, room) == nullptr)
    report("the heap is too small");
  room -= bytes;
  return std::exchange(next, static_cast<std::byte*>(next) + bytes);
}

void* operator new(std::size_t bytes) {
  return operator new (bytes, std::align_val_t{alignof(std::max_align_t)});
}
void operator delete(void*) noexcept {}
void operator delete(void*, std::size_t) noexcept {}
void operator delete(void*, std::size_t, std::align_val_t) noexcept {}

void tessera::interleaving::allow_threads() { has_lock = true; }
void tessera::interleaving::drop_executions_that_yield() { yields_only_to_poll = true; }

Call::Call() {
  if (has_lock) kernel::lock(library_mutex());
}

Call::~Call() {
  if (!has_lock) return;
  tessera::wake_own_threads();
  kernel::unlock(library_mutex());
}

namespace tessera {

Unlocked::Unlocked(Purpose) {
  std::ignore = std::tie(thread_, call_, held_);  // Only the real locks need these.
  if (has_lock) kernel::unlock(library_mutex());
}

Unlocked::~Unlocked() {
  if (has_lock) kernel::lock(library_mutex());
}

// Every wait here holds all locks.
LockSet library_lock::widen(LockSet) { return all_locks; }
void library_lock::narrow(LockSet) {}

int open_wake_socket(tessera_rank_record& own) {
  wake_socket = own.wake_address;
  return 0;
}

void send_wakeup(const tessera_rank_record& sleeper) {
  kernel::send_datagram(const_cast<tessera_rank_record&>(sleeper).wake_address);
}

void drain_wakeups(int) { kernel::drain_datagrams(wake_socket); }

}  // namespace tessera

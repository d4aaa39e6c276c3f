// What surrounds the body of every entry point.
#pragma once

#include <tessera/abi.h>

#include <atomic>
#include <cstdint>

#include "bindings/c/raise.hpp"
#include "core/sync/lock.hpp"
#include "instance/call_mode.hpp"

namespace tessera {

// Takes the locks and tells the hooks of the call. While one thread makes the calls, that costs a few loads
// and stores at each end, whatever the thread level.
class Call {
 public:
  enum Anytime { anytime };
  enum WithBuffers { with_buffers };

  [[gnu::always_inline]] explicit Call(const char* name, LockSet locks = all_locks) {
    if (mode_ != CallMode::plain) [[unlikely]] {
      mode_ = begin(thread_, mode_, name, __builtin_return_address(0));
    } else {
      library_lock::acquire(*thread_, locks);
    }
    thread_->call = name;
  }

  [[gnu::always_inline]] Call(const char* name, LockSet locks, WithBuffers) : mode_{CallMode::plain} {
    // Pairs with the stores in call_mode.cpp: the word may lie in the record of a library that has just been
    // loaded.
    if (__atomic_load_n(gate_of_buffers.load(std::memory_order_acquire), __ATOMIC_RELAXED) != 0)
        [[unlikely]] {
      mode_ = begin_with_buffers(thread_, locks, name, __builtin_return_address(0));
    } else {
      library_lock::acquire(*thread_, locks);
    }
    thread_->call = name;
  }

  // For calls that a signal handler or a tool may make while its thread is inside the library.
  Call(const char* name, LockSet locks, Anytime, const void* return_address);

  [[gnu::always_inline]] ~Call() {
    if (mode_ != CallMode::plain) [[unlikely]] {
      end(thread_, mode_);
    } else {
      library_lock::release(*thread_);
    }
  }

  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  void require_instance() const {
    if (mode_ & CallMode::closed) [[unlikely]]
      reject_closed();
  }

  // A call that is not unusual needs neither `require_instance` nor to be described or checked.
  bool is_unusual() const { return mode_ != CallMode::plain; }
  unsigned mode() const { return mode_; }

 private:
  static constexpr unsigned nested = 1U << 31;  // In `mode_`: an outer call holds the locks.

  // Returns the mode of this call, which the hooks may skip.
  static unsigned begin(CallingThread* thread, unsigned mode, const char* name, const void* return_address);
  static unsigned begin_with_buffers(CallingThread* thread, LockSet locks, const char* name,
                                     const void* return_address);
  static void end(CallingThread* thread, unsigned mode);
  [[noreturn]] static void reject_closed();

  CallingThread* thread_ = &this_thread();
  unsigned mode_ = call_mode.load(std::memory_order_relaxed);
};

// Keeps the call of an observer out of the entry point. One that passed arguments on the stack, however
// rarely, would lose a register to a frame pointer.
template <class Function>
[[gnu::cold, gnu::noinline]] bool out_of_line(const Function& function) {
  return function();
}

}  // namespace tessera

// What surrounds the body of every entry point.
#pragma once

#include <tessera/abi.h>

#include <atomic>
#include <cstdint>

#include "bindings/c/raise.hpp"
#include "core/sync/lock.hpp"
#include "instance/call_mode.hpp"

namespace tessera {

// Takes the lock and tells the hooks of the call, as far as the mode asks. In the usual mode that
// costs a load, a store and a branch at each end.
class Call {
 public:
  enum Anytime { anytime };

  explicit Call(const char* name) {
    library_lock::begin_eliding();
    mode_ = call_mode.load(std::memory_order_relaxed);
    if (mode_ != CallMode::plain) [[unlikely]]
      enter(mode_, name);
    current_call = name;
  }

  // For calls that any thread may make. It does not set `current_call`: below MPI_THREAD_MULTIPLE it belongs
  // to a thread that takes no lock.
  Call(const char* name, Anytime) : mode_{call_mode.load(std::memory_order_relaxed) | CallMode::locked} {
    begin(mode_, name);
  }

  // The mode may have changed during the call, which may then have taken the lock.
  ~Call() {
    if ((mode_ | call_mode.load(std::memory_order_relaxed)) != CallMode::plain) [[unlikely]] {
      leave(mode_);
    } else {
      library_lock::end_eliding();
    }
  }

  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  void require_instance() const {
    if (mode_ & CallMode::closed) [[unlikely]]
      reject_closed();
  }

  bool is_observed() const { return (mode_ & CallMode::observed) != 0; }
  static void count_bytes(std::int64_t bytes);

 private:
  static void enter(unsigned mode, const char* name);
  static void begin(unsigned mode, const char* name);
  static void leave(unsigned mode);
  [[noreturn]] static void reject_closed();

  unsigned mode_;
};

}  // namespace tessera

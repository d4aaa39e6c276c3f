// The lines of the program that call MPI. Everything in this folder runs with all of the library's locks.
#pragma once

#include <chrono>
#include <string>

#include "core/base/object.hpp"
#include "core/os/call_sites.hpp"

namespace tessera::check {

// One function as one site calls it. It is never destroyed, so its address identifies it.
class Caller {
 public:
  static Caller& of(const char* function, Site site);
  Caller(const char* name, Site site);

  // "MPI_Send in MARK", which other ranks can name too.
  const std::string& describe() const;

  // Whether this call gets the checks that take longer than a short message does. All calls do, except that a
  // line in a fast loop gets them in bursts.
  bool is_due_in_full() { return --calls_left_ >= 0 || begins_burst(); }

  const char* const function;
  const bool makes_persistent_request;
  // Whether the call may order this rank's later accesses after another rank's earlier ones.
  const bool may_synchronise;

  // What the hooks have been shown of the buffers that it reads, and of those that it writes.
  struct Shown {
    std::uint64_t times = 0;
    Count longest = 0;
  } shown[2];
  std::uint64_t checksums = 0;
  bool was_held_in_vain = false;  // A hold has timed out, so its sends are not held again.

 private:
  bool begins_burst();

  Site site_;
  mutable std::string text_;
  std::int64_t calls_left_ = 4096;
  std::chrono::steady_clock::time_point next_burst_{};
};

}  // namespace tessera::check

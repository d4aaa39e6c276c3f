// The lines of the program that call MPI. Everything in this folder runs with all of the library's locks.
#pragma once

#include <chrono>
#include <string>

#include "core/base/object.hpp"
#include "core/os/call_sites.hpp"

namespace tessera::check {

// One function as one site calls it. It lasts for ever, so its address stands for it.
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
  // Whether it may put what this rank does next in order with what another has done.
  const bool may_synchronise;

  // What the hooks have been shown of the buffers that it reads, and of those that it writes.
  struct Shown {
    std::uint64_t times = 0;
    Count longest = 0;
  } shown[2];
  std::uint64_t checksums = 0;
  bool was_held_in_vain = false;  // Its sends are not to be slowed again.

 private:
  bool begins_burst();

  Site site_;
  mutable std::string text_;
  std::int64_t calls_left_ = 4096;
  std::chrono::steady_clock::time_point next_burst_{};
};

}  // namespace tessera::check

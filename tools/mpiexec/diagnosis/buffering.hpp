// Under --check, all ranks may stop while some hold sends back. If they then go on, the program relies on its
// sends being buffered. If not, it is a deadlock like any other.
#pragma once

#include <set>
#include <string>

#include "tools/mpiexec/base/clock.hpp"

namespace tessera::launcher {

class BufferingReport {
 public:
  bool has_stall() const { return !table_.empty(); }
  void note_stall(std::string table) {
    // A rank holds a send back for 2 s, and a deadlock that is left then takes up to 2 s to prove.
    constexpr std::chrono::seconds time_to_get_going{5};
    table_ = std::move(table);
    due_ = Clock::now() + time_to_get_going;
  }
  void note_deadlock() { table_.clear(); }

  bool is_due() const { return has_stall() && Clock::now() >= due_; }
  // Empty if there is nothing new to say.
  std::string take() {
    const std::string table = std::exchange(table_, "");
    if (table.empty() || !reported_.insert(table).second) return "";
    return "check: the program relies on its sends being buffered. With longer messages it would stop here:" +
           table;
  }

 private:
  std::string table_;
  Time due_ = never;
  std::set<std::string> reported_;
};

}  // namespace tessera::launcher

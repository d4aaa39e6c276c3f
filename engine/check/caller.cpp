#include "engine/check/caller.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/base/immortal.hpp"

namespace tessera::check {
namespace {

// Lists only the calls that programs tend to make between creating a window and first accessing it.
bool never_synchronises(std::string_view function) {
  return std::ranges::any_of(std::array{"MPI_Put", "MPI_Get", "MPI_Accumulate", "MPI_Win_lock", "MPI_Type_",
                                        "MPI_Comm_rank", "MPI_Comm_size"},
                             [&](const char* start) { return function.starts_with(start); });
}

bool is_persistent(std::string_view function) {
  return function.ends_with("_init") || function.ends_with("_init_c");
}

}  // namespace

Caller& Caller::of(const char* function, Site site) {
  static constinit Caller* recent[509];
  Caller*& caller = recent[static_cast<std::uintptr_t>(site) % std::size(recent)];
  if (caller == nullptr || caller->site_ != site || caller->function != function) {
    static Immortal<std::map<std::pair<Site, const char*>, Caller>> all;
    caller = &all->try_emplace({site, function}, function, site).first->second;
  }
  return *caller;
}

Caller::Caller(const char* name, Site site)
    : function{name},
      makes_persistent_request{is_persistent(name)},
      may_synchronise{!never_synchronises(name)},
      site_{site} {}

const std::string& Caller::describe() const {
  if (text_.empty()) text_ = fmt::format("{} in {}", function, mark_of(site_));
  return text_;
}

// A burst checks consecutive calls, since it takes two operations to overlap or to wait for each other.
bool Caller::begins_burst() {
  constexpr int calls_per_burst = 256;
  constexpr std::chrono::milliseconds period{20};
  constexpr int calls_per_clock_reading = 64;
  if ((calls_left_ + 1) % calls_per_clock_reading != 0) return false;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_burst_) return false;
  next_burst_ = now + period;
  calls_left_ = calls_per_burst - 1;
  return true;
}

}  // namespace tessera::check

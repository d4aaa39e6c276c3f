// Tells the hooks of calls.
#include <tessera/hook.hpp>
#include <tessera/linux.hpp>
#include <utility>

#include "core/os/call_sites.hpp"
#include "frameworks/hook/hook.hpp"
#include "frameworks/hook/running.hpp"

namespace tessera::hook {
namespace {

using plugin::now;

// Reading the clock twice would take longer than a poll does.
constexpr std::uint64_t polls_before_sampling = 1000;
constexpr std::uint16_t polls_per_sample = 256;

constexpr std::size_t recent_sites = 64;

struct RecentSite {
  // One site may call several functions through a pointer, as Python's ctypes does.
  bool is_for(const char* function, const void* address) const {
    return return_address == address && name == function;
  }

  const void* return_address;
  const char* name;
  bool polls;
  std::uint16_t skipped;
  std::uint16_t may_skip;
  std::uint64_t reported;
};

struct ThreadState {
  int number;
  RecentSite sites[recent_sites];
};
constinit thread_local ThreadState own{};

bool is_poll(std::string_view name) {
  return (name.starts_with("MPI_Test") && name != "MPI_Test_cancelled") ||
         name.starts_with("MPI_Request_get_status") || name == "MPI_Iprobe" || name == "MPI_Improbe" ||
         name == "MPI_Win_test" || name == "MPI_Parrived";
}

OpenCall call_of_this_thread(const char* name, Site site, std::int64_t start) {
  if (own.number == 0) own.number = plugin::thread_id();
  OpenCall call{};
  call.size = sizeof(tessera_hook_call);
  call.thread = own.number;
  call.name = name;
  call.start = start;
  call.site = static_cast<std::uint64_t>(site);
  call.weight = 1;
  call.peer = call.tag = -1;
  return call;
}

auto innermost_call() {
  return std::ranges::find(hooks->open_calls.rbegin(), hooks->open_calls.rend(), own.number,
                           &OpenCall::thread);
}

[[gnu::noinline]] bool report_beginning(const char* name, const void* return_address,
                                        RecentSite& recent) noexcept try {
  if (!recent.is_for(name, return_address)) recent = {return_address, name, is_poll(name), 0, 0, 0};
  const Site site = calling_site(recent.return_address);
  const std::lock_guard guard{hooks->mutex};
  OpenCall& call = hooks->open_calls.emplace_back(call_of_this_thread(name, site, now()));
  call.kinds = recent.polls ? TESSERA_CALL_POLLS : 0;
  call.weight += std::exchange(recent.skipped, 0);
  if (++recent.reported >= polls_before_sampling && recent.polls && hooks->takes_samples)
    recent.may_skip = polls_per_sample - 1;
  hooks->tell(&tessera_hook::call_begins, &call);
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

}  // namespace

bool begin_call(const char* name, const void* return_address) noexcept {
  const auto address = reinterpret_cast<std::uintptr_t>(return_address);
  RecentSite& recent = own.sites[(address ^ (address / recent_sites)) % recent_sites];
  if (recent.is_for(name, return_address) && recent.skipped < recent.may_skip) {
    ++recent.skipped;
    return false;
  }
  return report_beginning(name, return_address, recent);
}

void describe_call(CallDetails details) noexcept {
  const std::lock_guard guard{hooks->mutex};
  OpenCall& call = *innermost_call();
  call.kinds |= details.kinds;
  call.bytes = details.bytes;
  call.peer = details.peer;
  call.tag = details.tag;
  call.communicator_text = std::move(details.communicator);
}

void report_end(OpenCall& call, std::int64_t end) {
  call.duration = end - call.start;
  call.communicator = call.communicator_text.empty() ? nullptr : call.communicator_text.c_str();
  hooks->tell(&tessera_hook::call_ends, &call);
}

void end_call() noexcept {
  const std::int64_t end = now();
  const std::lock_guard guard{hooks->mutex};
  const auto call = innermost_call();
  report_end(*call, end);
  const std::int64_t duration = call->duration;
  hooks->open_calls.erase(std::next(call).base());
  if (const auto outer = innermost_call(); outer != hooks->open_calls.rend()) outer->nested += duration;
  publish_interim_reports_if_due(end);
}

void report_starting_call(const char* name) {
  if (hooks == nullptr) return;
  OpenCall call = call_of_this_thread(name, calling_site(), hooks->started);
  const std::lock_guard guard{hooks->mutex};
  hooks->tell(&tessera_hook::call_begins, &call);
  report_end(call, now());
}

}  // namespace tessera::hook

#include "frameworks/hook/hook.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <tessera/hook.hpp>
#include <tessera/serialise.hpp>
#include <thread>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/mca/explain.hpp"
#include "core/mca/framework.hpp"
#include "core/mca/parameters.hpp"
#include "core/mca/trace_names.hpp"
#include "core/mca/warnings.hpp"
#include "core/os/messages.hpp"

namespace tessera::hook {
namespace {

constexpr Framework framework{"hook", TESSERA_HOOK_VERSION};

// Each of these asks for the hook of its name.
const Param<bool> check_wanted{
    "mpi_check", false,
    "Compare each collective's arguments across ranks, and list the requests and messages "
    "that are left over at the end"};
const Param<bool> profile_wanted{"mpi_profile", false,
                                 "At the end, print the calls, bytes and time of each MPI function"};
const Param<const char*> trace_path{trace_parameter, "",
                                    "Write a timeline of the MPI calls to this file, as Chrome trace JSON"};

using plugin::now;

struct Hook {
  std::string_view name;
  tessera_hook calls;
  void* self = nullptr;
};

struct Hooks {
  // Not the library's lock, which most calls do not take while some may come from any thread.
  std::mutex mutex;
  pid_t process = getpid();  // A forked child has a copy of all this, but is not the rank.
  std::int64_t started = 0;
  std::vector<Hook> running;
  std::vector<tessera_hook_call> open_calls;  // Of all threads; a thread's innermost is its last.

  auto innermost_call_of(int thread) {
    return std::find_if(open_calls.rbegin(), open_calls.rend(),
                        [&](const tessera_hook_call& call) { return call.thread == thread; });
  }

  const Hook* named(std::string_view name) const {
    const auto found = std::ranges::find(running, name, &Hook::name);
    return found != running.end() ? &*found : nullptr;
  }

  // The caller holds the mutex.
  void tell(auto tessera_hook::*event, const auto&... arguments) const {
    for (const Hook& hook : running)
      if (hook.calls.*event != nullptr) (hook.calls.*event)(hook.self, arguments...);
  }
};

constinit Hooks* hooks = nullptr;  // Null while none has been asked for.
constinit thread_local int own_thread = 0;
constinit thread_local int unrecorded_calls = 0;  // Those that this thread began while memory was short.

void tell(auto tessera_hook::*event, const auto&... arguments) {
  const std::lock_guard guard{hooks->mutex};
  hooks->tell(event, arguments...);
}

bool some_hook_has(auto tessera_hook::*event) {
  if (hooks == nullptr) return false;
  const std::lock_guard guard{hooks->mutex};
  return std::ranges::any_of(hooks->running, [&](const Hook& hook) { return hook.calls.*event != nullptr; });
}

tessera_hook_call call_of_this_thread(const char* name, std::int64_t start) {
  if (own_thread == 0) own_thread = gettid();
  return {sizeof(tessera_hook_call), own_thread, name, start, 0, 0, 0};
}

std::vector<std::string_view> implied_hooks() {
  std::vector<std::string_view> names;
  if (check_wanted) names.emplace_back("check");
  if (profile_wanted) names.emplace_back("profile");
  if (**trace_path != '\0') names.emplace_back("trace");
  return names;
}

Hook start_one(const Component& component, const tessera_hook_services& services) {
  const auto& table = component.interface<tessera_hook>();
  Hook hook{component.name, zero_extended(table, table.size)};
  const tessera_hook& calls = hook.calls;
  if (calls.size == 0) blame("hook", hook.name, "has left the size of its table at 0");
  if (!calls.take_report != !calls.merge_reports || !calls.take_report != !calls.print_report)
    blame("hook", hook.name, "has only some of take_report, merge_reports and print_report");
  if (const int error = calls.start != nullptr ? calls.start(&services, &hook.self) : MPI_SUCCESS)
    fail(error > 0 && error <= MPI_ERR_ABI ? error : MPI_ERR_OTHER, "hook {}: {}", hook.name,
         explain::notes_of("hook", hook.name));
  explain::used("hook", hook.name);
  return hook;
}

// Unlike a handler given to atexit, this runs after all of the user's, which may call MPI_Finalize.
[[gnu::destructor]] void end_at_exit() { process_ends(false); }

// One hook's reports from some ranks, in rank order.
struct Report {
  int first_rank;
  std::vector<std::string> parts;
};
using Reports = std::map<std::string, Report>;

Reports decode(const std::string& text) { return plugin::deserialise<Reports>(text).value_or(Reports{}); }
std::string encode(const Reports& reports) { return reports.empty() ? "" : plugin::serialise(reports); }

// Leaves one part.
void merge_parts(const Hook& hook, std::vector<std::string>& parts) {
  std::string& all = parts.front();
  for (const std::string& part : std::span{parts}.subspan(1)) {
    std::size_t bytes = 0;
    const void* merged =
        hook.calls.merge_reports(hook.self, all.data(), all.size(), part.data(), part.size(), &bytes);
    if (merged != nullptr) {
      all.assign(static_cast<const char*>(merged), bytes);
    } else {
      say("hook {} could not merge two reports, so its report lacks some ranks", hook.name);
    }
  }
  parts.resize(1);
}

}  // namespace

void start(const tessera_services& services, const tessera_hook_services& hook_services) {
  const std::vector<std::string_view> implied = implied_hooks();
  const std::vector<Component>& components = framework.open_named(services, implied);
  for (const std::string_view name : implied)
    if (std::ranges::count(components, name, &Component::name) == 0)
      mca::add_warning(fmt::format(
          "--{0} needs the hook {0}; install it, and do not exclude it in the parameter \"hook\"", name));
  mca::print_released_warnings(*services.host);
  if (components.empty()) return;

  static Immortal<Hooks> the_hooks;
  hooks = &*the_hooks;
  const std::lock_guard guard{hooks->mutex};
  for (const Component& component : components)
    if (hooks->named(component.name) == nullptr)
      hooks->running.push_back(start_one(component, hook_services));
  hooks->tell(&tessera_hook::first_session_begins);
  hooks->started = now();
}

bool has_any() { return hooks != nullptr; }
bool watches_calls() {
  return some_hook_has(&tessera_hook::call_begins) || some_hook_has(&tessera_hook::call_ends);
}
bool watches_messages() {
  return some_hook_has(&tessera_hook::message_sent) || some_hook_has(&tessera_hook::message_arrived);
}
bool watches_sessions() { return some_hook_has(&tessera_hook::session_ends); }
bool check_is_wanted() { return check_wanted; }

void begin_call(const char* name) noexcept try {
  if (unrecorded_calls > 0) {
    ++unrecorded_calls;
    return;
  }
  const std::lock_guard guard{hooks->mutex};
  hooks->tell(&tessera_hook::call_begins, &hooks->open_calls.emplace_back(call_of_this_thread(name, now())));
} catch (const std::bad_alloc&) {
  ++unrecorded_calls;
}

void count_bytes(std::int64_t bytes) noexcept {
  if (unrecorded_calls > 0) return;
  const std::lock_guard guard{hooks->mutex};
  hooks->innermost_call_of(own_thread)->bytes += bytes;
}

void end_call() noexcept {
  if (unrecorded_calls > 0) {
    --unrecorded_calls;
    return;
  }
  const std::int64_t end = now();
  const std::lock_guard guard{hooks->mutex};
  const auto place = hooks->innermost_call_of(own_thread);
  tessera_hook_call call = *place;
  call.duration = end - call.start;
  hooks->open_calls.erase(std::next(place).base());
  if (const auto outer = hooks->innermost_call_of(own_thread); outer != hooks->open_calls.rend())
    outer->nested += call.duration;
  hooks->tell(&tessera_hook::call_ends, &call);
}

void report_starting_call(const char* name) {
  if (hooks == nullptr) return;
  tessera_hook_call call = call_of_this_thread(name, hooks->started);
  tell(&tessera_hook::call_begins, &call);
  call.duration = now() - call.start;
  tell(&tessera_hook::call_ends, &call);
}

void message_sent(const tessera_hook_message& message) noexcept {
  tell(&tessera_hook::message_sent, &message);
}
void message_arrived(const tessera_hook_message& message) noexcept {
  tell(&tessera_hook::message_arrived, &message);
}
void session_ends(std::uint32_t session, const char* call) {
  tell(&tessera_hook::session_ends, session, call);
}
void flush() {
  if (hooks != nullptr) tell(&tessera_hook::flush);
}

void process_ends(bool aborts) noexcept {
  if (hooks == nullptr || hooks->process != getpid()) return;
  // A signal handler may have interrupted the holder, so this does not wait for long.
  std::unique_lock lock{hooks->mutex, std::defer_lock};
  for (int tries = 0; !lock.try_lock(); ++tries) {
    if (tries == 100) return;
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  for (tessera_hook_call call : hooks->open_calls) {
    call.duration = now() - call.start;
    hooks->tell(&tessera_hook::call_ends, &call);
  }
  hooks->tell(&tessera_hook::process_ends, aborts ? 1 : 0);
  // The entries stay, so that a leak checker still finds each hook's state.
  for (Hook& hook : hooks->running) hook.calls = {};
}

std::string take_reports(int rank) {
  if (hooks == nullptr) return "";
  const std::lock_guard guard{hooks->mutex};
  Reports reports;
  for (const Hook& hook : hooks->running) {
    std::size_t bytes = 0;
    if (const void* report = hook.calls.take_report ? hook.calls.take_report(hook.self, &bytes) : nullptr)
      reports[std::string{hook.name}] = {rank, {std::string{static_cast<const char*>(report), bytes}}};
  }
  return encode(reports);
}

std::string merge_reports(const std::string& lower, const std::string& higher) {
  if (lower.empty() || higher.empty()) return lower + higher;
  Reports reports = decode(lower);
  for (const auto& [name, later] : decode(higher)) {
    std::vector<std::string>& parts =
        reports.try_emplace(name, Report{later.first_rank, {}}).first->second.parts;
    parts.insert(parts.end(), later.parts.begin(), later.parts.end());
    if (hooks == nullptr) continue;
    const std::lock_guard guard{hooks->mutex};
    if (const Hook* hook = hooks->named(name); hook && hook->calls.merge_reports) merge_parts(*hook, parts);
  }
  return encode(reports);
}

std::string print_reports(const std::string& text, int rank) {
  if (hooks == nullptr) return text;
  const std::lock_guard guard{hooks->mutex};
  Reports reports = decode(text);
  for (const Hook& hook : hooks->running) {
    const auto found = reports.find(std::string{hook.name});
    if (found == reports.end() || found->second.first_rank != rank) continue;
    std::vector<std::string>& parts = found->second.parts;
    merge_parts(hook, parts);
    hook.calls.print_report(hook.self, parts[0].data(), parts[0].size());
    reports.erase(found);
  }
  return encode(reports);
}

}  // namespace tessera::hook

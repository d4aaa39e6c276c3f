// The hooks that run, as this folder's files share them.
#pragma once

#include <tessera/hook.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

namespace tessera::hook {

struct Hook {
  std::string_view name;
  tessera_hook calls;
  void* self = nullptr;
};

struct OpenCall : tessera_hook_call {
  std::string communicator_text{};
};

struct Hooks {
  // Not the library's lock, since events also come from threads that do not hold that.
  std::mutex mutex;
  pid_t process = getpid();  // A forked child has a copy of all this, but is not the rank.
  std::int64_t started = 0;
  std::vector<Hook> running;
  std::vector<OpenCall> open_calls;  // Of all threads; a thread's innermost is its last.
  bool takes_samples = false;

  void (*publish)(std::string_view reports) = nullptr;  // Null if nobody takes interim reports.
  std::int64_t published_at = 0;
  bool keeps_interim_reports = false;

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

inline constinit Hooks* hooks = nullptr;  // Null while none has been asked for.

// The caller of these holds the mutex.
void report_end(OpenCall& call, std::int64_t end);
void publish_interim_reports();
void publish_interim_reports_if_due(std::int64_t time);

}  // namespace tessera::hook

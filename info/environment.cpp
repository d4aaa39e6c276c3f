// MPI_INFO_ENV and MPI_Info_create_env.
#include <sys/utsname.h>
#include <unistd.h>

#include <climits>
#include <mutex>
#include <optional>

#include "core/base/immortal.hpp"
#include "core/base/text.hpp"
#include "core/os/files.hpp"
#include "core/report/initial_errhandler.hpp"
#include "info/info.hpp"

namespace tessera {
namespace {

constinit std::mutex mutex;
constinit Info* environment = nullptr;

// Entries are added at the next use of MPI_INFO_ENV, since describing the environment would slow start-up.
std::optional<KeyValues>& pending_entries() {
  static Immortal<std::optional<KeyValues>> entries{KeyValues{}};
  return *entries;
}

std::vector<std::string> own_command_line() {
  const std::string line = read_file("/proc/self/cmdline").value_or("");
  const std::vector<std::string_view> words = mca::split(line, '\0');
  return {words.begin(), words.end() - 1};  // Each word ends with a zero.
}

// Users size their buffers by the longest value that they could set themselves.
void set_clipped(KeyValues& entries, std::string_view key, std::string_view value) {
  entries.set(key, value.substr(0, MPI_MAX_INFO_VAL - 1));
}

void add_command(KeyValues& entries, const std::vector<std::string>& words) {
  if (words.empty()) return;
  set_clipped(entries, "command", words[0]);
  if (words.size() > 1) set_clipped(entries, "argv", mca::join(std::span(words).subspan(1), " "));
}

}  // namespace

void add_to_environment(KeyValues entries) {
  const std::lock_guard guard{mutex};
  pending_entries() = std::move(entries);
}

KeyValues describe_environment(std::span<char* const> arguments) {
  KeyValues entries;
  add_command(entries, arguments.empty() ? own_command_line()
                                         : std::vector<std::string>(arguments.begin(), arguments.end()));
  if (utsname system{}; uname(&system) == 0) {
    entries.set("host", system.nodename);
    entries.set("arch", system.machine);
  }
  if (char folder[PATH_MAX]; getcwd(folder, sizeof folder) != nullptr) set_clipped(entries, "wdir", folder);
  entries.set(initial_errhandler_key, initial_errhandler_name());
  return entries;
}

Info* Predefined<Info>::find(std::uintptr_t number) {
  if (number != reinterpret_cast<std::uintptr_t>(MPI_INFO_ENV)) return nullptr;
  const std::lock_guard guard{mutex};
  if (environment == nullptr) {
    environment = make_info().release();
    environment->predefined_handle_ = static_cast<std::uint32_t>(number);
  }
  if (const std::optional<KeyValues> entries = std::exchange(pending_entries(), std::nullopt)) {
    environment->entries.merge(describe_environment({}));
    environment->entries.merge(*entries);
  }
  return environment;
}

}  // namespace tessera

// MPI_INFO_ENV and MPI_Info_create_env.
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <memory>
#include <mutex>

#include "core/report/initial_errhandler.hpp"
#include "info/info.hpp"

namespace tessera {
namespace {

constinit std::atomic<void (*)(KeyValues&)> environment_source{nullptr};
constinit std::atomic<bool> environment_is_stale{true};

std::vector<std::string> own_command_line() {
  std::vector<std::string> words;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen("/proc/self/cmdline", "re"),
                                                             std::fclose};
  if (!file) return words;
  std::string word;
  for (int letter = std::fgetc(file.get()); letter != EOF; letter = std::fgetc(file.get())) {
    if (letter == '\0')
      words.push_back(std::exchange(word, {}));
    else
      word.push_back(static_cast<char>(letter));
  }
  return words;
}

// Users size their buffers by the longest value that they could set themselves.
void set_clipped(KeyValues& entries, std::string_view key, std::string_view value) {
  entries.set(key, value.substr(0, MPI_MAX_INFO_VAL - 1));
}

void add_command(KeyValues& entries, const std::vector<std::string>& words) {
  if (words.empty()) return;
  set_clipped(entries, "command", words[0]);
  if (words.size() == 1) return;
  std::string arguments = words[1];
  for (std::size_t place = 2; place < words.size(); ++place) arguments.append(" ").append(words[place]);
  set_clipped(entries, "argv", arguments);
}

}  // namespace

void set_environment_source(void (*add_entries)(KeyValues&)) {
  environment_source = add_entries;
  environment_is_stale = true;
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
  static constinit std::mutex mutex;
  static constinit Info* environment = nullptr;

  const std::lock_guard guard{mutex};
  if (environment == nullptr) {
    environment = make_info().release();
    environment->predefined_handle_ = static_cast<std::uint32_t>(number);
  }
  if (environment_is_stale.exchange(false)) {
    environment->entries.merge(describe_environment({}));
    if (const auto add_entries = environment_source.load()) add_entries(environment->entries);
  }
  return environment;
}

}  // namespace tessera

// The part of --check that lists leftover requests and messages. coll/check compares the collectives.
#include <fmt/core.h>

#include <algorithm>
#include <tessera/hook.hpp>
#include <vector>

namespace {

using namespace tessera::plugin;

// A bounded list, in which equal lines are counted.
class Leftovers {
 public:
  void add(std::string line, std::int64_t times) {
    std::replace_if(
        line.begin(), line.end(), [](unsigned char letter) { return letter < ' '; }, '?');
    const auto known = std::find_if(entries_.begin(), entries_.end(),
                                    [&](const Entry& entry) { return entry.line == line; });
    if (known != entries_.end()) {
      known->times += times;
    } else if (entries_.size() < most_lines) {
      entries_.push_back({std::move(line), times});
    } else {
      unlisted_ += times;
    }
  }

  std::string text() const {
    std::string text;
    for (const auto& [line, times] : entries_)
      text += "\n  " + line + (times > 1 ? fmt::format(" ({} times)", times) : "");
    return unlisted_ > 0 ? fmt::format("{}\n  and {} more", text, unlisted_) : text;
  }

 private:
  struct Entry {
    std::string line;
    std::int64_t times;
  };

  static constexpr std::size_t most_lines = 8;

  std::vector<Entry> entries_;
  std::int64_t unlisted_ = 0;
};

std::string describe(const tessera_hook_pending& pending) {
  if (pending.kind == TESSERA_HOOK_PENDING_MESSAGE)
    return fmt::format("a message {} ({} bytes) was never received", pending.where, pending.bytes);
  const char* kind = pending.kind == TESSERA_HOOK_PENDING_SEND      ? "send request"
                     : pending.kind == TESSERA_HOOK_PENDING_RECEIVE ? "receive request"
                                                                    : "request";
  return fmt::format(
      "a {}{}{} {}", kind, *pending.where != '\0' ? " " : "", pending.where,
      pending.is_complete ? "has finished, but was never waited for or freed" : "was never completed");
}

struct Check {
  struct Findings {
    Leftovers requests;
    Leftovers messages;
    bool is_whole = true;
  };

  static void add(void* context, const tessera_hook_pending* pending) noexcept {
    Findings& found = *static_cast<Findings*>(context);
    try {
      Leftovers& list = pending->kind == TESSERA_HOOK_PENDING_MESSAGE ? found.messages : found.requests;
      list.add(describe(*pending), pending->count);
    } catch (const std::bad_alloc&) {
      found.is_whole = false;
    }
  }

  static void session_ends(std::uint32_t session, const char* call) {
    Findings found;
    if (hook_services().list_pending(session, add, &found) != MPI_SUCCESS || !found.is_whole)
      throw std::bad_alloc{};
    if (const std::string list = found.requests.text() + found.messages.text(); !list.empty())
      hook_services().print(
          fmt::format("left over at {} on rank {}:{}", call, services().job->self(), list).c_str());
  }
};

constexpr tessera_hook table = hook_table<Check>();

}  // namespace

TESSERA_COMPONENT(.framework = "hook", .interface_version = TESSERA_HOOK_VERSION, .name = "check",
                  .description = "Lists the requests and messages that are left over, for --check",
                  .priority = 30, .interface = &table, .needed_when = "requested")

// The part of --check that compares buffers with the program's objects, and lists leftover requests and
// messages. coll/check compares the collectives, and the runtime makes the other checks while this hook runs.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tessera/hook.hpp>
#include <vector>

#include "memory.hpp"

namespace {

using namespace tessera::plugin;

// A bounded list, in which equal lines are counted.
class Leftovers {
 public:
  void add(std::string line, std::int64_t times) {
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
    return fmt::format("a message of {} bytes {} was never received", pending.bytes, pending.where);
  const char* kind = pending.kind == TESSERA_HOOK_PENDING_SEND      ? "send request"
                     : pending.kind == TESSERA_HOOK_PENDING_RECEIVE ? "receive request"
                                                                    : "request";
  return fmt::format(
      "a {}{}{} {}", kind, *pending.where != '\0' ? " " : "", pending.where,
      pending.is_complete ? "has finished, but was never waited for or freed" : "was never completed");
}

// Empty if the buffer is right, or if nothing is known of its memory.
std::string fault_of(const tessera_hook_buffer& buffer) {
  const auto start = reinterpret_cast<std::uintptr_t>(buffer.start);
  std::optional<tessera::check::MemoryObject> object = tessera::check::heap_block_at(start);
  if (!object) object = tessera::check::variable_at(start);
  if (!object) return "";
  if (const auto room = static_cast<std::int64_t>(object->end - start); buffer.bytes > room)
    return fmt::format("which span {} bytes, but {} has at most {} from there", buffer.bytes,
                       object->description, room);
  const bool are_numbers =
      buffer.element_kind != TESSERA_ELEMENT_OTHER && object->element_kind != TESSERA_ELEMENT_OTHER;
  if (are_numbers &&
      (buffer.element_kind != object->element_kind || buffer.element_size != object->element_size))
    return fmt::format("but {} holds {}", object->description, object->element_name);
  return "";
}

struct Check {
  // These sites are spared the slow search of the heap and the debug information.
  std::set<std::string> reported;

  void buffer_named(const tessera_hook_buffer& buffer) {
    const std::string subject = std::string{"buffer "} + buffer.call;
    if (reported.contains(subject)) return;
    const std::string fault = fault_of(buffer);
    if (fault.empty()) return;
    reported.insert(subject);
    if (hook_services().is_first(subject.c_str()) != 0)
      hook_services().print(fmt::format("check: rank {} passes {}, {}\n  {}", services().job->self(),
                                        buffer.contents, fault, buffer.call)
                                .c_str());
  }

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
                  .description =
                      "Checks buffers, and lists the requests and messages that are left over, for --check",
                  .priority = 30, .interface = &table, .needed_when = "requested")

#include "core/os/call_sites.hpp"

#include <fmt/core.h>
#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <mutex>
#include <unordered_map>

#include "core/base/immortal.hpp"

namespace tessera {
namespace {

struct LoadedObject {
  const char* path = nullptr;  // Empty for the program, and null if the address is in no object.
  std::uintptr_t bias = 0;
};

LoadedObject object_at(std::uintptr_t address) {
  struct Search {
    std::uintptr_t address;
    LoadedObject found;
  } search{address, {}};
  const auto visit = [](dl_phdr_info* object, std::size_t, void* context) {
    auto& [wanted, found] = *static_cast<Search*>(context);
    for (const ElfW(Phdr) & segment : std::span{object->dlpi_phdr, object->dlpi_phnum})
      if (segment.p_type == PT_LOAD && wanted - object->dlpi_addr - segment.p_vaddr < segment.p_memsz)
        found = {object->dlpi_name, object->dlpi_addr};
    return found.path != nullptr ? 1 : 0;
  };
  ::dl_iterate_phdr(visit, &search);
  return search.found;
}

bool is_own_object(const LoadedObject& object) {
  if (object.path == nullptr) return false;
  if (object.bias == object_at(reinterpret_cast<std::uintptr_t>(&object_at)).bias) return true;
  return is_own_library(object.path);
}

// A cache for is_own_code. Each entry is one word, with an address and, in its lowest bit, the answer, so it
// needs no memory ordering.
constinit std::atomic<std::uintptr_t> known_addresses[2048];

// Two busy addresses that took turns in one entry would each search all objects every time.
std::atomic<std::uintptr_t>& entry_for(std::uintptr_t address) {
  constexpr std::size_t ways = 4;
  const std::size_t first = (address ^ address >> 10) % (std::size(known_addresses) / ways) * ways;
  for (std::atomic<std::uintptr_t>& entry : std::span{known_addresses + first, ways})
    if (const std::uintptr_t known = entry.load(std::memory_order_relaxed);
        known == 0 || known >> 1 == address)
      return entry;
  return known_addresses[first];
}

bool is_own_code(std::uintptr_t address) {
  std::atomic<std::uintptr_t>& entry = entry_for(address);
  if (const std::uintptr_t known = entry.load(std::memory_order_relaxed); known >> 1 == address)
    return (known & 1) != 0;
  const bool is_own = is_own_object(object_at(address));
  entry.store(address << 1 | (is_own ? 1 : 0), std::memory_order_relaxed);
  return is_own;
}

bool is_known_site(std::uintptr_t address) {
  return entry_for(address).load(std::memory_order_relaxed) == address << 1;
}

struct Frame {
  std::uintptr_t address;
  bool was_interrupted;
  std::uintptr_t stack;  // Its stack pointer.
};

// Calls visit(frame) from the innermost frame outwards, while that returns true.
template <class Visit>
void walk_stack(Visit visit) {
  const _Unwind_Trace_Fn step = [](_Unwind_Context* frame, void* visitor) {
    int was_interrupted = 0;
    const std::uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    // A return address lies after its call, and perhaps in the next line.
    const Frame found{was_interrupted != 0 ? address : address - 1, was_interrupted != 0,
                      _Unwind_GetCFA(frame)};
    return address != 0 && (*static_cast<Visit*>(visitor))(found) ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(step, &visit);
}

__attribute__((no_sanitize("address", "thread"))) std::uintptr_t word_at(std::uintptr_t address) {
  return *reinterpret_cast<const std::uintptr_t*>(address);
}

// Remembers where the return addresses lay on the stack, from one function up to the program. Frames have
// fixed sizes, so if Tessera's return addresses are in those places again, the last place holds the
// program's. Unwinding would take a hundred times as long.
class Trail {
 public:
  Site follow(std::uintptr_t base) const {
    if (length_ == 0) return Site::unknown;
    for (const Step& step : std::span{steps_, length_ - 1})
      if (word_at(base + step.offset) - 1 != step.address) return Site::unknown;
    const std::uintptr_t address = word_at(base + steps_[length_ - 1].offset) - 1;
    return is_known_site(address) ? Site{address} : Site::unknown;
  }

  // Unwinds, and records the trail. That stays empty on a CPU whose calls do not push their return addresses.
  Site lay(std::uintptr_t base) {
    Site site = Site::unknown;
    bool is_whole = true;
    length_ = 0;
    walk_stack([&](const Frame& frame) {
      if (const std::uintptr_t place = frame.stack - sizeof(void*); place >= base) {
        is_whole = is_whole && length_ < std::size(steps_) && word_at(place) - 1 == frame.address;
        if (is_whole) steps_[length_++] = {place - base, frame.address};
      }
      if (!is_own_code(frame.address)) site = Site{frame.address};
      return site == Site::unknown;
    });
    if (!is_whole || site == Site::unknown) length_ = 0;
    return site;
  }

 private:
  struct Step {
    std::uintptr_t offset;
    std::uintptr_t address;
  };

  Step steps_[8]{};
  std::size_t length_ = 0;
};

// For a call that has come through Fortran's library, or one of the drop-in libraries.
[[gnu::noinline]] Site site_beyond(std::uintptr_t entry, std::uintptr_t asker) {
  static constinit Trail trails[127];
  static constinit std::mutex mutex;
  const std::unique_lock guard{mutex, std::try_to_lock};
  if (!guard) return calling_site();
  Trail& trail = trails[(entry ^ asker) % std::size(trails)];
  const auto base = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const Site site = trail.follow(base);
  return site != Site::unknown ? site : trail.lay(base);
}

}  // namespace

bool is_own_library(std::string_view path) {
  return std::ranges::any_of(std::array{"/libmpi_abi.so", "/libmpi_fortran.so", "/tessera/compat/", "/mca_"},
                             [&](const char* part) { return path.find(part) != path.npos; });
}

Site calling_site() noexcept {
  Site site = Site::unknown;
  walk_stack([&](const Frame& frame) {
    if (!is_own_code(frame.address)) site = Site{frame.address};
    return site == Site::unknown;
  });
  return site;
}

Site calling_site(const void* return_address) noexcept {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(return_address) - 1;
  if (!is_own_code(address)) return Site{address};
  return site_beyond(address, reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)));
}

std::size_t interrupted_stack(std::span<Site> sites) noexcept {
  std::size_t count = 0;
  walk_stack([&](const Frame& frame) {
    const Site site{frame.address};
    // A recursion takes one entry, so that its cause still has room.
    if (count > 0 ? sites[count - 1] != site : frame.was_interrupted) sites[count++] = site;
    return count < sites.size();
  });
  return count;
}

std::size_t write_mark(Site site, std::span<char> room) noexcept {
  const auto address = static_cast<std::uintptr_t>(site);
  const LoadedObject object = object_at(address);
  const std::string_view path = object.path != nullptr ? object.path : "?";
  // Another process may read the mark, so its path is absolute.
  char start[PATH_MAX] = "";
  if (object.path != nullptr && !path.starts_with('/') &&
      ::readlink(path.empty() ? "/proc/self/exe" : "/proc/self/cwd", start, sizeof start - 1) < 0)
    start[0] = '?';
  const auto written =
      fmt::format_to_n(room.data(), room.size(), "{}{}{}{}+{:#x}{}", mark_begins, start,
                       start[0] != '\0' && !path.empty() ? "/" : "", path, address - object.bias, mark_ends);
  return written.size <= room.size() ? written.size : 0;
}

const std::string& mark_of(Site site) {
  static constinit std::mutex mutex;
  static Immortal<std::unordered_map<Site, std::string>> marks;
  const std::lock_guard guard{mutex};
  std::string& known = (*marks)[site];
  if (known.empty()) {
    char mark[2 * PATH_MAX];
    const std::size_t length = site != Site::unknown ? write_mark(site, mark) : 0;
    known = length > 0 ? std::string_view(mark, length) : "an unknown place";
  }
  return known;
}

std::string without_controls(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' '; }, '?');
  return text;
}

}  // namespace tessera

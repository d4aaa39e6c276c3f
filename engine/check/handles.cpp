#include "engine/check/handles.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/base/immortal.hpp"
#include "engine/check/open_calls.hpp"
#include "runtime/job.hpp"

namespace tessera::check {
namespace {

struct Making {
  const char* noun;
  const Caller* caller;
};

// Some calls hand out the same object again, and each handle must then be freed.
std::unordered_map<const void*, std::vector<Making>>& makings() {
  static Immortal<std::unordered_map<const void*, std::vector<Making>>> by_handle;
  return *by_handle;
}

}  // namespace

void note_handle(const void* handle, const char* noun) {
  if (reinterpret_cast<std::uintptr_t>(handle) >= reserved_handles)
    makings()[handle].push_back({noun, open_call().caller});
}

void forget_handle(const void* handle) {
  const auto found = makings().find(handle);
  if (found == makings().end()) return;
  found->second.pop_back();
  if (found->second.empty()) makings().erase(found);
}

void move_handle(const void* before, const void* now) {
  if (auto entry = makings().extract(before)) makings()[now] = std::move(entry.mapped());
}

void makes_handle(void* const* place, const char* noun) {
  if (!is_thorough()) return;
  open_call().endings.emplace_back([=](const OpenCall& call) {
    if (call.has_failed) return;
    const bool is_datatype = std::string_view{noun} == "datatype";
    const Datatype* type = is_datatype ? find_object<Datatype>(static_cast<MPI_Datatype>(*place)) : nullptr;
    if (type == nullptr || !type->is_permanent()) note_handle(*place, noun);
  });
}

void may_free_handle(void* const* place) {
  if (!is_thorough()) return;
  open_call().endings.emplace_back([place, before = *place](const OpenCall&) {
    if (*place != before) forget_handle(before);
  });
}

void report_leaks() {
  constexpr int most_lines = 12;
  std::map<std::string, Count> counts;
  for (const auto& [handle, all] : std::exchange(makings(), {}))
    for (const auto& [noun, caller] : all) ++counts[fmt::format("{} from {}", noun, caller->describe())];
  // Many programs make a communicator to work in, and rightly leave it to MPI_Finalize.
  const auto is_kept_for_life = [](const auto& entry) {
    return entry.first.starts_with("communicator") && entry.second == 1;
  };
  if (std::ranges::all_of(counts, is_kept_for_life)) return;
  std::string subject;
  std::string list;
  for (int lines = 0; const auto& [what, count] : counts) {
    subject += what;
    if (++lines <= most_lines) list += fmt::format("\n  {} x {}", count, what);
  }
  if (counts.size() > most_lines)
    list += fmt::format("\n  and more from {} other places", counts.size() - most_lines);
  report("leaks " + subject,
         fmt::format("rank {} has not freed these before MPI_Finalize:{}", runtime::rank(), list));
}

}  // namespace tessera::check

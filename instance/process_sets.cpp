#include "instance/process_sets.hpp"

#include <strings.h>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "runtime/job.hpp"

namespace tessera {
namespace {

constexpr std::string_view world = "mpi://WORLD";
constexpr std::string_view self = "mpi://SELF";
constexpr std::string_view host = "mpix://SHARED";

bool same_name(std::string_view left, std::string_view right) {
  return left.size() == right.size() && strncasecmp(left.data(), right.data(), left.size()) == 0;
}

bool is_built_in(std::string_view name) {
  return same_name(name, world) || same_name(name, self) || same_name(name, host);
}

// A launcher may have two names that differ only in case.
const runtime::ProcessSet* launchers_set(std::string_view name) {
  const runtime::ProcessSet* found = nullptr;
  for (const runtime::ProcessSet& set : runtime::process_sets())
    if (set.name == name || (!found && same_name(set.name, name))) found = &set;
  return found;
}

std::vector<std::string_view> list_names() {
  std::vector<std::string_view> names{world, self, host};
  for (const runtime::ProcessSet& set : runtime::process_sets())
    if (!is_built_in(set.name) && set.name.size() < MPI_MAX_PSET_NAME_LEN) names.push_back(set.name);
  return names;
}

Ref<Group> group_of_ranks(std::span<const int> ranks, std::uint32_t session) {
  return make_group(std::vector<Process>(ranks.begin(), ranks.end()), session);
}

}  // namespace

std::span<const std::string_view> process_set_names() {
  static Immortal<std::vector<std::string_view>> names(list_names());
  return *names;
}

bool is_process_set(std::string_view name) { return is_built_in(name) || launchers_set(name) != nullptr; }

Ref<Group> group_of_process_set(std::string_view name, std::uint32_t session) {
  if (same_name(name, world)) return make_group(ProcessRange{.first = 0, .size = runtime::size()}, session);
  if (same_name(name, self))
    return make_group(ProcessRange{.first = static_cast<Process>(runtime::rank()), .size = 1}, session);
  if (same_name(name, host)) return group_of_ranks(runtime::host_ranks(), session);
  if (const runtime::ProcessSet* set = launchers_set(name)) return group_of_ranks(set->ranks, session);

  const std::span<const std::string_view> names = process_set_names();
  std::string known{names.front()};
  for (const std::string_view& other : names.subspan(1))
    known.append(&other == &names.back() ? " and " : ", ").append(other);
  fail(MPI_ERR_ARG, "pset_name is \"{}\", but the process sets are {}", name, known);
}

}  // namespace tessera

#include "instance/process_sets.hpp"

#include <strings.h>

#include <algorithm>

#include "core/error.hpp"
#include "frameworks/pmi/pmi.hpp"

namespace tessera {
namespace {

constexpr std::string_view world = "mpi://WORLD";
constexpr std::string_view self = "mpi://SELF";
constexpr std::string_view host = "mpix://SHARED";
constexpr std::string_view names[] = {world, self, host};

bool same_name(std::string_view left, std::string_view right) {
  return left.size() == right.size() && strncasecmp(left.data(), right.data(), left.size()) == 0;
}

}  // namespace

std::span<const std::string_view> process_set_names() { return names; }

bool is_process_set(std::string_view name) {
  return std::ranges::any_of(names, [&](std::string_view known) { return same_name(name, known); });
}

Ref<Group> group_of_process_set(std::string_view name, std::uint32_t session) {
  if (same_name(name, world)) return make_group(ProcessRange{.first = 0, .size = pmi::size()}, session);
  if (same_name(name, self))
    return make_group(ProcessRange{.first = static_cast<Process>(pmi::rank()), .size = 1}, session);
  if (same_name(name, host))
    return make_group(std::vector<Process>(pmi::host_ranks().begin(), pmi::host_ranks().end()), session);
  fail(MPI_ERR_ARG, "pset_name is \"{}\", but the process sets are {}, {} and {}", name, world, self, host);
}

}  // namespace tessera

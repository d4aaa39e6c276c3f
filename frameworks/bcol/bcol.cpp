#include "frameworks/bcol/bcol.hpp"

#include <algorithm>

#include "core/mca/explain.hpp"

namespace tessera::bcol {

bool is_open(std::string_view name) {
  return std::ranges::count(framework.components(), name, &Component::name) > 0;
}

void Usage::record(std::string_view name, std::uint32_t topologies) {
  topologies_[std::string{name}] |= topologies;
  explain::used("bcol", name);
}

bool Usage::includes(std::string_view name, std::uint32_t topologies) const {
  const auto use = topologies_.find(name);
  return use != topologies_.end() && (use->second & topologies) != 0;
}

}  // namespace tessera::bcol

#include "frameworks/bcol/bcol.hpp"

#include <algorithm>

#include "core/mca/explain.hpp"

namespace tessera::bcol {

bool is_open(std::string_view name) {
  const std::vector<Component>& open = framework.components();
  return std::any_of(open.begin(), open.end(),
                     [&](const Component& component) { return component.name == name; });
}

void Usage::record(std::string_view name, std::uint32_t topologies) {
  uses_.push_back({std::string{name}, topologies});
  explain::used("bcol", name);
}

bool Usage::includes(std::string_view name, std::uint32_t topologies) const {
  return std::any_of(uses_.begin(), uses_.end(),
                     [&](const Use& use) { return use.name == name && (use.topologies & topologies) != 0; });
}

}  // namespace tessera::bcol

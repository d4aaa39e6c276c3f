#include "frameworks/coll/coll.hpp"

#include <algorithm>

#include "frameworks/bcol/bcol.hpp"

namespace tessera::coll {

const Param<bool> reproducible{
    "coll_reproducible",
    false,
    "Make the bits of a reduction depend only on its inputs and the number of ranks, and "
    "not on placement, transport, message size or component",
    {.steering = true}};

namespace {

void check_tables(std::string_view framework, const std::vector<Component>& components) {
  for (const Component& component : components) {
    const auto& table = component.interface<tessera_coll>();
    if (zero_extended(table, table.size).query == nullptr)
      blame(framework, component.name, "has a table that lacks its size or query");
  }
}

}  // namespace

void open(const tessera_services& services) {
  const std::vector<Component>& components = framework.open(services);
  check_tables("coll", components);
  if (std::ranges::any_of(components, is_hierarchical)) check_tables("bcol", bcol::framework.open(services));
}

void close() {
  framework.close();
  bcol::framework.close();
}

}  // namespace tessera::coll

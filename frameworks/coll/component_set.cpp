#include "frameworks/coll/component_set.hpp"

#include <fmt/core.h>

#include <tessera/serialise.hpp>

#include "core/mca/explain.hpp"
#include "frameworks/bcol/bcol.hpp"
#include "frameworks/coll/coll.hpp"

namespace tessera::coll {
namespace {

std::string priority_of(std::string_view framework, const Component& component) {
  return fmt::format("{}_{}_priority", framework, component.name);
}

void add_terms(ComponentSet::Terms& terms, std::string_view name, const Framework& framework) {
  for (const Component& component : framework.components()) {
    terms.emplace(priority_of(name, component), component.priority);
    for (const tessera_parameter* parameter : component.steering)
      terms.emplace(parameter->full_name, parameter->number);
  }
}

}  // namespace

std::string ComponentSet::own_terms(std::optional<int> workers) {
  Terms terms{{reproducible.full_name(), reproducible ? 1 : 0}};
  if (workers) terms.emplace(workers_term, *workers);
  add_terms(terms, "coll", coll::framework);
  add_terms(terms, "bcol", bcol::framework);
  return plugin::serialise(terms);
}

std::string ComponentSet::common_terms(const std::string& lower, const std::string& higher) {
  if (lower == higher) return lower;
  const ComponentSet others{higher};
  Terms common = ComponentSet{lower}.terms_;
  std::erase_if(common, [&](const auto& term) { return !others.value(term.first); });
  return plugin::serialise(common);
}

ComponentSet::ComponentSet(std::string_view terms) : terms_{plugin::deserialise<Terms>(terms).value()} {}

std::optional<std::int64_t> ComponentSet::value(std::string_view parameter) const {
  const auto term = terms_.find(parameter);
  return term != terms_.end() ? std::optional(term->second) : std::nullopt;
}

std::vector<Component> ComponentSet::ranked(std::string_view framework,
                                            const std::vector<Component>& own) const {
  std::vector<Component> common;
  for (const Component& component : own) {
    if (const auto priority = value(priority_of(framework, component))) {
      common.emplace_back(component).priority = static_cast<int>(*priority);
    } else {
      explain::lost(framework, component.name, "some ranks do not have it");
    }
  }
  sort_by_priority(common);
  return common;
}

}  // namespace tessera::coll

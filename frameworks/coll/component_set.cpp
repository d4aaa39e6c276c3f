#include "frameworks/coll/component_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/mca/explain.hpp"
#include "frameworks/bcol/bcol.hpp"
#include "frameworks/coll/coll.hpp"

namespace tessera::coll {
namespace {

std::string line(std::string_view name, std::int64_t value) { return fmt::format("{} {}\n", name, value); }

std::string priority_of(std::string_view framework, const Component& component) {
  return fmt::format("{}_{}_priority", framework, component.name);
}

std::string terms_of(std::string_view framework, const std::vector<Component>& components) {
  std::string terms;
  for (const Component& component : components) {
    terms += line(priority_of(framework, component), component.priority);
    for (const tessera_parameter* parameter : component.steering)
      terms += line(parameter->full_name, parameter->number);
  }
  return terms;
}

}  // namespace

std::string ComponentSet::own_terms() {
  return line(reproducible.full_name(), reproducible ? 1 : 0) +
         terms_of("coll", coll::framework.components()) + terms_of("bcol", bcol::framework.components());
}

std::string ComponentSet::common_terms(const std::string& lower, const std::string& higher) {
  if (lower == higher) return lower;
  const ComponentSet others{higher};
  std::string common;
  for (const Term& term : ComponentSet{lower}.terms_)
    if (others.value(term.name)) common += line(term.name, term.value);
  return common;
}

ComponentSet::ComponentSet(std::string_view terms) {
  while (!terms.empty()) {
    const std::size_t end = terms.find('\n');
    const std::size_t space = terms.rfind(' ', end);
    Term& term = terms_.emplace_back(Term{std::string{terms.substr(0, space)}, 0});
    std::from_chars(&terms[space + 1], &terms[end], term.value);
    terms.remove_prefix(end + 1);
  }
}

std::optional<std::int64_t> ComponentSet::value(std::string_view parameter) const {
  for (const Term& term : terms_)
    if (term.name == parameter) return term.value;
  return std::nullopt;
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
  std::sort(common.begin(), common.end(), [](const Component& left, const Component& right) {
    return left.priority != right.priority ? left.priority > right.priority : left.name < right.name;
  });
  return common;
}

}  // namespace tessera::coll

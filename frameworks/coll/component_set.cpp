#include "frameworks/coll/component_set.hpp"

#include <fmt/core.h>

#include <tessera/algorithms/names.hpp>
#include <tessera/serialise.hpp>

#include "core/mca/explain.hpp"
#include "frameworks/bcol/bcol.hpp"
#include "frameworks/coll/coll.hpp"

namespace tessera::coll {
namespace {

const Param<const char*> users_rules{
    mca::rules_parameter, "",
    "Which algorithm to use for which collectives, as in \"allreduce ring ranks 8- bytes 1M-\", with commas "
    "between rules. A communicator uses its lowest rank's rules"};

using Proposal = std::pair<ComponentSet::Terms, std::string>;

Proposal read_proposal(std::string_view serialised) {
  return plugin::deserialise<Proposal>(serialised).value();
}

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

std::string ComponentSet::own_terms(Terms terms, std::string_view more_rules) {
  terms.emplace(reproducible.full_name(), reproducible ? 1 : 0);
  add_terms(terms, "coll", coll::framework);
  add_terms(terms, "bcol", bcol::framework);
  return plugin::serialise(terms, fmt::format("{},{}", *users_rules, more_rules));
}

std::string ComponentSet::common_terms(const std::string& lower, const std::string& higher) {
  if (lower == higher) return lower;
  const Terms others = read_proposal(higher).first;
  Proposal common = read_proposal(lower);
  std::erase_if(common.first, [&](const auto& term) { return !others.contains(term.first); });
  return plugin::serialise(common);
}

ComponentSet::ComponentSet(std::string_view terms) {
  Proposal agreed = read_proposal(terms);
  terms_ = std::move(agreed.first);
  parsed_rules_ = mca::parse_rules(agreed.second);
  // A later rule beats an earlier one, and a forced algorithm beats them all.
  for (const tessera_coll_operation operation : plugin::operations_with_a_choice()) {
    const std::string forcing =
        fmt::format("coll_tuned_{}_algorithm", plugin::operation_names[operation].name);
    if (const std::int64_t forced = value(forcing).value_or(0); forced != 0)
      parsed_rules_.push_back({operation, std::string(plugin::algorithms_of(operation).at(forced))});
  }
  std::ranges::reverse(parsed_rules_);
  for (const mca::CollectiveRule& rule : parsed_rules_)
    rules_.push_back({rule.operation, rule.algorithm.c_str(), rule.ranks, rule.hosts, rule.bytes});
}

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

// What the ranks of a communicator agree on before their first collective: the components that all of them
// have, with the lowest rank's priorities, steering parameters and rules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/mca/collective_rules.hpp"
#include "core/mca/framework.hpp"

namespace tessera::coll {

// Ranks agree on these together with their components.
inline constexpr const char* workers_term = "mpi_workers";  // Absent unless all can have several workers.
inline constexpr const char* check_term = "mpi_check";      // Absent unless all run under --check.

class ComponentSet {
 public:
  // Values by parameter. A component is listed by its priority, as in "coll_tuned_priority".
  using Terms = std::map<std::string, std::int64_t, std::less<>>;

  // These three take and return Terms, serialised together with the text of the rules.
  static std::string own_terms(Terms terms, std::string_view more_rules);
  static std::string common_terms(const std::string& lower, const std::string& higher);
  explicit ComponentSet(std::string_view terms);
  ComponentSet(ComponentSet&&) = default;

  std::optional<std::int64_t> value(std::string_view parameter) const;

  // The strongest is first. Null after the last.
  const tessera_coll_rule* rule(int index) const {
    return index < std::ssize(rules_) ? &rules_[index] : nullptr;
  }

  // Those of a framework's components that all ranks have, by descending agreed priority and then by name.
  std::vector<Component> ranked(std::string_view framework, const std::vector<Component>& own) const;

 private:
  Terms terms_;
  std::vector<mca::CollectiveRule> parsed_rules_;  // These own the names in `rules_`.
  std::vector<tessera_coll_rule> rules_;
};

}  // namespace tessera::coll

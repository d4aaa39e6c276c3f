// Which components the user's list allows, and which of those are needed. Neither touches the system.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/mca/setting.hpp"

namespace tessera::mca {

class Selection {
 public:
  Selection() = default;  // Allows everything.

  // `list` sets the parameter that is named after the framework. Throws if it has a caret anywhere but at its
  // start, or includes a component that is not among the `known`.
  Selection(const Setting& list, std::span<const std::string> known);

  bool allows(std::string_view component) const;
  bool requests(std::string_view component) const;
  bool excludes(std::string_view component) const;  // By name, after a caret.

 private:
  bool is_include_list_ = false;  // Only the next two lists are allowed, and both may be empty.
  std::vector<std::string> requested_;
  std::vector<std::string> stand_ins_;  // Allowed in place of a component that only Open MPI has.
  std::vector<std::string> excluded_;
};

// Evaluates a component's `needed_when`. `holds` answers for one condition, such as ("path", "/dev/x").
bool is_needed(std::string_view needed_when,
               const std::function<bool(std::string_view kind, std::string_view argument)>& holds);

}  // namespace tessera::mca

#include "core/mca/selection.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/nearest.hpp"
#include "core/base/text.hpp"
#include "core/mca/open_mpi_names.hpp"

namespace tessera::mca {
namespace {

bool contains(std::span<const std::string> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

[[noreturn]] void refuse_unknown(const Setting& list, std::string_view name,
                                 std::span<const std::string> known) {
  const std::string nearest = nearest_name(name, known);
  fail(MPI_ERR_ARG, "{} = {} {} asks for \"{}\", but there is no such {} component{}. Installed: {}",
       list.name, list.value, list.where(), name, list.name,
       nearest.empty() ? "" : fmt::format(" (did you mean \"{}\"?)", nearest),
       known.empty() ? "none" : join(known, ", "));
}

}  // namespace

Selection::Selection(const Setting& list, std::span<const std::string> known) {
  std::string_view names = trim(list.value);
  const bool excludes = remove_prefix(names, "^");
  if (names.find('^') != names.npos)
    fail(MPI_ERR_ARG,
         "{} = {} {} has a misplaced ^. A list either includes (a,b) or, with one ^ at its start, excludes "
         "(^a,b)",
         list.name, list.value, list.where());

  for (const std::string_view spelled : items(names, ", \t")) {
    const std::string_view name = contains(known, spelled) ? spelled : component_alias(list.name, spelled);
    if (excludes) {
      excluded_.emplace_back(name);
    } else if (contains(known, name)) {
      requested_.emplace_back(name);
    } else if (means_no_component(list.name, name)) {
      is_include_list_ = true;
    } else if (const auto others = stand_ins(list.name, name)) {
      stand_ins_.insert(stand_ins_.end(), others->begin(), others->end());
    } else {
      refuse_unknown(list, name, known);
    }
  }
  is_include_list_ |= !requested_.empty() || !stand_ins_.empty();
}

bool Selection::allows(std::string_view component) const {
  if (!is_include_list_) return !excludes(component);
  return requests(component) || contains(stand_ins_, component);
}

bool Selection::requests(std::string_view component) const { return contains(requested_, component); }
bool Selection::excludes(std::string_view component) const { return contains(excluded_, component); }

bool is_needed(std::string_view needed_when,
               const std::function<bool(std::string_view kind, std::string_view argument)>& holds) {
  bool all_hold = true;  // Of the conditions since the last "or".
  bool negated = false;
  for (const std::string_view word : items(needed_when, " ")) {
    if (word == "or") {
      if (all_hold) return true;
      all_hold = true;
    } else if (word == "not") {
      negated = true;
    } else if (word != "and") {
      const std::size_t colon = word.find(':');
      const std::string_view argument = colon == word.npos ? "" : word.substr(colon + 1);
      all_hold = all_hold && holds(word.substr(0, colon), argument) != negated;
      negated = false;
    }
  }
  return all_hold;
}

}  // namespace tessera::mca

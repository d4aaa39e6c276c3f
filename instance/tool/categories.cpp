#include "instance/tool/categories.hpp"

#include <algorithm>

#include "core/base/immortal.hpp"
#include "instance/tool/control_variables.hpp"
#include "instance/tool/events.hpp"
#include "instance/tool/performance_variables.hpp"

namespace tessera::tool {
namespace {

// Adds the category, and its framework's, if they are new.
int place_of(std::vector<Category>& all, const std::string& framework, const std::string& component) {
  const bool is_framework = component == "base";
  const std::string name = is_framework ? framework : framework + '_' + component;
  const auto found = std::ranges::find(all, name, &Category::name);
  if (found != all.end()) return static_cast<int>(found - all.begin());

  if (is_framework) {
    all.push_back({{name, fmt::format("All whose names begin with \"{}\"", name)}});
  } else {
    const int parent = place_of(all, framework, "base");
    all[parent].categories.push_back(static_cast<int>(all.size()));
    all.push_back({{name, fmt::format("The component {} of the framework {}", component, framework)}});
  }
  return static_cast<int>(all.size()) - 1;
}

template <class Member>
void sort_into(std::vector<Category>& all, std::span<const Member> members,
               std::vector<int> Category::*list) {
  for (int index = 0; index < std::ssize(members); ++index) {
    const int place = place_of(all, members[index].framework, members[index].component);
    (all[place].*list).push_back(index);
  }
}

std::vector<Category> list_categories() {
  std::vector<Category> all;
  sort_into(all, control_variables(), &Category::control_variables);
  sort_into(all, performance_variables(), &Category::performance_variables);
  sort_into(all, event_types(), &Category::events);
  return all;
}

}  // namespace

std::span<const Category> categories() {
  static Immortal<std::vector<Category>> all(list_categories());
  return *all;
}

}  // namespace tessera::tool

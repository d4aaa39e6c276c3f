// A category for each framework, such as "btl", which holds one for each of its components, such as "btl_sm".
#pragma once

#include "instance/tool/support.hpp"

namespace tessera::tool {

// Its members, by index.
struct Category : Described {
  std::vector<int> control_variables{};
  std::vector<int> performance_variables{};
  std::vector<int> events{};
  std::vector<int> categories{};
};

// They are listed on first use, and never change.
std::span<const Category> categories();

}  // namespace tessera::tool

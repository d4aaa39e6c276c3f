// The bcol framework: which bcols are open, and which are part of a team's hierarchies.
#pragma once

#include <tessera/bcol.h>

#include <map>
#include <string>
#include <string_view>

#include "core/mca/framework.hpp"

namespace tessera::bcol {

inline constexpr Framework framework{"bcol", TESSERA_BCOL_VERSION};

bool is_open(std::string_view name);

// The bcols that this rank uses: its contribution to the answer of `ask_used`.
class Usage {
 public:
  void record(std::string_view name, std::uint32_t topologies);
  bool includes(std::string_view name, std::uint32_t topologies) const;

 private:
  std::map<std::string, std::uint32_t, std::less<>> topologies_;  // By bcol.
};

}  // namespace tessera::bcol

// The bcol framework: which bcols are open, and which are part of a team's hierarchies.
#pragma once

#include <tessera/bcol.h>

#include <string>
#include <string_view>
#include <vector>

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
  struct Use {
    std::string name;
    std::uint32_t topologies;
  };

  std::vector<Use> uses_;
};

}  // namespace tessera::bcol

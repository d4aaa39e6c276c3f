// A collective works on copies in host memory of its buffers on a device. So components need know nothing of
// devices, and choose the same algorithm on ranks whose kinds of memory differ.
#pragma once

#include <memory>
#include <vector>

#include "engine/collective/collective.hpp"
#include "engine/objects/datatype/host_copy.hpp"
#include "engine/objects/datatype/placements.hpp"

namespace tessera {

class Staging {
 public:
  // Points the collective at the copies. Null if all its buffers are in host memory.
  static std::unique_ptr<Staging> of(Collective& collective);

  // Before each start, and after each end. Both throw if the driver fails.
  void load() const;
  void store() const;

 private:
  // One buffer, or one array of blocks. An empty filter stands for all of them.
  struct Side {
    HostCopy copy;
    HostCopy::Filter loads;
    HostCopy::Filter stores;
  };

  void stage_reduction(Collective& collective, Placements& placements);
  void stage_movement(Collective& collective, Placements& placements);

  std::vector<Side> sides_;
};

}  // namespace tessera

// Broadcasts and allgathers between hosts, through the launcher's store.
//
// Each host has one buffer, which its leader (its lowest rank) reads and fills. All ranks call these, since
// they may have to fence. They throw an Error if the launcher fails.
#pragma once

#include <span>
#include <vector>

#include "frameworks/pmi/launcher.hpp"

namespace tessera::pmi {

// A host's part in an allgather.
struct HostBlocks {
  int leader = -1;
  std::vector<std::size_t> offsets;  // Of the blocks that it contributes, in the buffer.
};

// From rank 0.
void broadcast_between_hosts(Launcher& launcher, bool is_leader, std::span<char> buffer);

void allgather_between_hosts(Launcher& launcher, std::span<const HostBlocks> hosts, std::span<char> buffer,
                             std::size_t block_bytes);

}  // namespace tessera::pmi

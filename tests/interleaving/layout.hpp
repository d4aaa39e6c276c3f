// Where things lie in the model's shared memory. A history names places by their offsets.
#pragma once

#include <tessera/launch.h>

#include "memory.hpp"

namespace tessera::interleaving::layout {

inline std::byte* at(std::size_t offset) { return &memory::shared()[offset]; }

inline tessera_rank_record& record_of(int rank) {
  return reinterpret_cast<tessera_rank_record*>(at(0))[rank];
}
inline std::byte* locks() { return at(0x8000); }
inline std::byte* flag_slots() { return at(0x10000); }
inline std::byte* data_buffers() { return at(0x20000); }
inline std::byte* inboxes() { return at(0x100000); }
inline std::byte* ring_of(std::size_t key) { return at(0x280000 + key * 0x70000); }

}  // namespace tessera::interleaving::layout

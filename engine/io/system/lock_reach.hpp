// A file system may grant locks that hold on one host only, as NFS does with the mount options nolock and
// local_lock, and Lustre with localflock. Trying a lock shows that, whatever the file system and its options.
#pragma once

#include "engine/io/system/system_file.hpp"
#include "engine/objects/communicator/communicator.hpp"

namespace tessera::io {

inline constexpr const char* why_locks_fall_short =
    "the file system's locks do not reach all hosts; mount it without nolock or local_lock (NFS), "
    "or with flock (Lustre)";

// Collective. Each rank has the file open for writing.
bool locks_reach_all_ranks(Communicator& communicator, const SystemFile& file);

}  // namespace tessera::io

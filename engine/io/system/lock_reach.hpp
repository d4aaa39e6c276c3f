// A file system may grant locks that hold on one host only, as NFS does with the mount options nolock and
// local_lock, and Lustre with localflock. Trying a lock shows that, whatever the file system and its options.
#pragma once

#include "engine/io/system/system_file.hpp"
#include "engine/objects/communicator/communicator.hpp"

namespace tessera::io {

inline constexpr const char* why_locks_fall_short =
    "the file system's locks do not reach all hosts; mount it without nolock or local_lock (NFS), "
    "or with flock (Lustre)";

// Far beyond any data.
inline constexpr Range range_of_lock_trials{Count{1} << 62, (Count{1} << 62) + (Count{1} << 32)};

// Collective. Each rank has the file open for that direction. For reading, false proves nothing: an NFS
// client that the server has delegated the file to keeps such locks to itself.
bool locks_reach_all_ranks(Communicator& communicator, const SystemFile& file,
                           Direction allowed = Direction::write);

}  // namespace tessera::io

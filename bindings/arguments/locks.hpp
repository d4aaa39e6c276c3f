// Which locks a narrow call needs, by its handles. A bad handle gives all locks; its check follows.
#pragma once

#include <tessera/abi.h>

#include "core/sync/lock.hpp"

namespace tessera {

LockSet locks_of(MPI_Comm handle, int peer, int tag);
LockSet locks_of(MPI_Comm handle);  // For a collective.
LockSet locks_of(const MPI_Message* handle);
LockSet locks_of(const MPI_Request* handles, int count = 1);
inline LockSet locks_of(MPI_Request handle) { return locks_of(&handle); }

// With one worker, its lock is all that there is to take.
template <class... Arguments>
[[gnu::always_inline]] inline LockSet locks_for(Arguments... arguments) {
  if (!library_lock::locks.has_several_in_use()) [[likely]]
    return all_locks;
  return locks_of(arguments...);
}

}  // namespace tessera

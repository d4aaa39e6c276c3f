// The calls that open and close epochs. `assertions` are the MPI_MODE_ flags, and ranks may be MPI_PROC_NULL.
#pragma once

#include "engine/rma/window.hpp"

namespace tessera::rma {

// Active target

void fence(Window& window, int assertions);
void post(Window& window, const Group& origins, int assertions);
void start(Window& window, const Group& targets, int assertions);
void complete(Window& window);
void wait(Window& window);
bool test(Window& window);

// Passive target

void lock(Window& window, Rank rank, LockMode mode, int assertions);
void unlock(Window& window, Rank rank);
void lock_all(Window& window, int assertions);
void unlock_all(Window& window);
void flush(Window& window, Rank rank, Completion completion);
void flush_all(Window& window, Completion completion);
void synchronise_copies();

// Both

// Completes the operations on all targets.
void finish_all(Window& window, Completion completion);
// Returns the first failure instead of throwing it, since the operations on other targets, and those ranks'
// waits, must still end.
std::exception_ptr try_to_finish_all(Window& window, Completion completion);

void admit_slowly(Window& window, Rank rank);
void lock_on_first_use(Window& window, Rank rank);

// Before each operation: throws unless an epoch allows it, and waits until the target allows it.
inline void admit(Window& window, const Target& target) {
  if (target.access < Target::Access::unchecked && window.epochs.fence != Epochs::Fence::used)
    admit_slowly(window, target.rank);
}

// Throws if the call may not open an access epoch now. An epoch of fences in which nothing was done ends.
void leave_fence_epoch(Window& window);

}  // namespace tessera::rma

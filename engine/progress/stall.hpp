#pragma once

namespace tessera {

// If set, called when a wait has lasted so long that the job may well be ended during it.
inline void (*before_long_sleep)() = nullptr;

// Whether the program's threads may call MPI at the same time.
inline constinit bool calls_may_overlap = false;

}  // namespace tessera

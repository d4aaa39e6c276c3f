// Which ranks of this job have died, where the job is to go on without them.
#pragma once

#include <span>
#include <string_view>

namespace tessera::runtime {

// The parameter mpi_ft_enable, which `mpiexec --with-ft ulfm` sets. Without it a death ends the job.
bool tolerates_faults();

// In the order of their discovery; the list only grows. A rank is listed once it has ended without
// finalizing. Whoever learns of a death rings this process's doorbell, and this call costs a
// load or two unless the list has grown.
std::span<const int> dead_ranks();

// Says why, and ends this process alone. To the others it is one more death.
[[noreturn]] void die(std::string_view reason);

}  // namespace tessera::runtime

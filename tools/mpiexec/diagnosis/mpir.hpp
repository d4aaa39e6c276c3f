// MPIR, the MPI Forum's "process acquisition interface", through which a parallel debugger finds the ranks.
//
// The debugger starts or attaches to the front process, and the supervisor is what learns the pids. So the
// supervisor writes them to a file that the two share, and then tells the front.
#pragma once

#include "core/os/descriptor.hpp"
#include "tools/mpiexec/tree/protocol.hpp"

namespace tessera::launcher {

bool is_started_by_debugger();

class DebuggerLink {
 public:
  DebuggerLink();  // Before the front forks the supervisor.

  // In the supervisor. It returns once a debugger that has started the job lets the ranks go on.
  void publish(const std::vector<Started>& hosts) const;

  // In the front: call `take_table` once that descriptor is ready.
  int descriptor() const { return front_end_.get(); }
  void take_table() const;

  void close_front_end() { front_end_.close(); }

 private:
  Descriptor table_;
  Descriptor front_end_;
  Descriptor supervisors_end_;
};

}  // namespace tessera::launcher

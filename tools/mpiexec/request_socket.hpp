// The launcher's end of the requests of launch.h, for one job on one host.
#pragma once

#include <poll.h>

#include <map>
#include <vector>

#include "core/os/descriptor.hpp"
#include "tools/mpiexec/protocol.hpp"

namespace tessera::launcher {

class RequestSocket {
 public:
  RequestSocket(JobNumber job, tessera_launch_header& header);  // Enters its name in the header.

  void add_interests(std::vector<pollfd>& interests) const;
  std::vector<Request> receive();
  void reply(const Answer& answer);
  void tick();  // Hangs up on silent callers.

 private:
  struct Caller {
    Descriptor socket;
    int silent_ticks = 0;
  };

  void accept_callers();
  void listen_to(Caller& caller, std::vector<Request>& requests);

  JobNumber job_;
  std::uint64_t cookie_;
  Descriptor listener_;
  std::vector<Caller> callers_;                  // Who have yet to ask.
  std::map<std::uint64_t, Descriptor> waiting_;  // By ticket.
  std::uint64_t last_ticket_ = 0;
};

}  // namespace tessera::launcher

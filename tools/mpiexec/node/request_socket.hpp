// The launcher's end of the requests of launch.h, for one job on one host.
#pragma once

#include <map>
#include <vector>

#include "core/os/descriptor.hpp"
#include "tools/mpiexec/base/clock.hpp"
#include "tools/mpiexec/tree/protocol.hpp"

namespace tessera::launcher {

class RequestSocket {
 public:
  RequestSocket(JobNumber job, tessera_launch_header& header);  // Writes the socket's name into the header.

  void watch(EventLoop& loop) const;
  std::vector<Request> receive();  // Whole requests: it puts their parts together.
  void reply(const Answer& answer);
  void tick();  // Closes connections that send no request.

 private:
  struct Client {
    Descriptor socket;
    int silent_ticks = 0;
  };

  void accept_clients();
  void read_request(Client& client, std::vector<Request>& requests);

  JobNumber job_;
  std::uint64_t cookie_;
  Descriptor listener_;
  std::vector<Client> clients_;                  // Connections whose request has not yet arrived.
  std::map<std::uint64_t, Descriptor> waiting_;  // By ticket.
  std::map<int, std::string> parts_;             // By rank: the start of its next request.
  std::uint64_t last_ticket_ = 0;
};

}  // namespace tessera::launcher

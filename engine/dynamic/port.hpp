// A port is a listening TCP socket. Both ends of a connection first prove that they know the port's secret.
#pragma once

#include <chrono>
#include <functional>
#include <list>

#include "core/os/descriptor.hpp"
#include "engine/dynamic/leader_socket.hpp"
#include "engine/dynamic/port_name.hpp"

namespace tessera {

// All of this throws MPI_ERR_PORT.
class Port {
 public:
  Port();
  ~Port();

  const PortName& name() const { return name_; }

  // Waits for a client. `check` is called now and then, and may throw to end the wait.
  PortConnection accept(const std::function<void()>& check);

  // Ends the `accept` of another thread too.
  void close();

 private:
  struct PendingClient;

  void admit();
  Descriptor take_proven_client();

  PortName name_;
  Descriptor socket_;
  std::list<PendingClient> clients_;
};

// Waits until the port's owner accepts, but no longer than `timeout`. `check` may throw to give up.
PortConnection dial(const PortName& port, std::chrono::milliseconds timeout,
                    const std::function<void()>& check);

}  // namespace tessera

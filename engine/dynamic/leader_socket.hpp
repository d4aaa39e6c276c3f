// A connected socket between the leaders of two groups. Waiting for it drives all other progress.
#pragma once

#include <string>
#include <tessera/sockets/event_loop.hpp>

#include "core/os/descriptor.hpp"

namespace tessera {

// A connection made through a port, and the secret of that port.
struct PortConnection {
  Descriptor socket;
  std::string secret;
};

// Paces a wait for sockets, and drives progress meanwhile.
class SocketWait {
 public:
  // Returns after a moment, or as soon as a descriptor given to `loop.wake_on` is ready.
  void pause();

  plugin::sockets::EventLoop loop;

 private:
  int idle_rounds_ = 0;
  plugin::sockets::Time last_check_ = plugin::sockets::Clock::now();
};

// Sends one text and receives one, reading no byte beyond it. Throws `error_class` if the socket fails.
std::string swap_over_socket(int socket, const std::string& text, int error_class);

}  // namespace tessera

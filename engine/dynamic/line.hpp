// A connected socket over which two leaders talk, while the rest of MPI keeps moving.
#pragma once

#include <poll.h>

#include <chrono>
#include <span>
#include <string>

#include "core/os/descriptor.hpp"

namespace tessera {

// A connection made through a port, and the secret of that port.
struct Line {
  Descriptor socket;
  std::string secret;
};

// Waits a moment for these descriptors, and drives progress meanwhile. Sets their `revents`.
class SocketWait {
 public:
  void pause(std::span<pollfd> descriptors);

 private:
  int idle_rounds_ = 0;
  std::chrono::steady_clock::time_point last_check_ = std::chrono::steady_clock::now();
};

// Sends one text and receives one, reading no byte beyond it. Throws `error_class` if the socket fails.
std::string swap_over_socket(int socket, const std::string& text, int error_class);

}  // namespace tessera

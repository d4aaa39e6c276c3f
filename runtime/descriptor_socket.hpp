// Passes a descriptor through an abstract Unix socket, to processes of the same user that know a password.
#pragma once

#include <chrono>
#include <cstdint>

#include "core/os/descriptor.hpp"

namespace tessera::runtime {

// It takes datagrams, so another user cannot hold a connection open. If it cannot be made, it serves nobody.
class DescriptorServer {
 public:
  DescriptorServer();

  std::uint64_t name() const { return name_; }
  // Waits a moment for a request, and returns whether it granted one.
  bool serve_one(int descriptor, std::uint64_t password) const;

 private:
  std::uint64_t name_ = 0;
  Descriptor socket_;
};

// None if the server is out of reach or refuses.
Descriptor ask_for_descriptor(std::uint64_t server, std::uint64_t password,
                              std::chrono::milliseconds patience = std::chrono::minutes{1});

}  // namespace tessera::runtime

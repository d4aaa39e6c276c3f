// A connected socket between the leaders of two groups. Waiting for it drives all other progress.
#pragma once

#include <memory>
#include <string>
#include <tessera/sockets/event_loop.hpp>
#include <tessera/sockets/tls.hpp>

#include "core/os/descriptor.hpp"

namespace tessera {

// A connection made through a port, and the secret of that port.
struct PortConnection {
  Descriptor socket;
  std::string secret;
  plugin::sockets::Role role;  // This end's.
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

// Throws `error_class` if the socket fails, or if only one of the two jobs must encrypt.
class LeaderSocket {
 public:
  LeaderSocket(int socket, int error_class) : socket_{socket}, error_class_{error_class} {}

  // Puts all further texts under TLS.
  void start_tls(plugin::sockets::Role role, std::string key);

  // Sends one text and receives one. Without TLS it reads no byte beyond that.
  std::string swap(const std::string& text);

 private:
  std::size_t write(std::span<const std::byte> text);
  std::size_t read(std::span<std::byte> room);
  std::size_t write_to_socket(std::span<const std::byte> bytes) const;
  std::size_t read_from_socket(std::span<std::byte> room) const;
  std::size_t checked_count(ssize_t outcome) const;
  void check_mark(std::uint32_t mark) const;

  int socket_;
  int error_class_;
  std::unique_ptr<plugin::sockets::TlsSession> tls_;
  plugin::sockets::Time last_arrival_;
};

}  // namespace tessera

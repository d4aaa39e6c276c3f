// TCP sockets that never block. A function that returns no socket sets errno.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <tessera/descriptor.hpp>
#include <tessera/sockets/address.hpp>

namespace tessera::plugin::sockets {

inline bool would_block() { return errno == EAGAIN || errno == EINTR; }

inline void set_option(const Descriptor& socket, int level, int option, int value) {
  setsockopt(socket.get(), level, option, &value, sizeof value);
}

struct PortRange {
  int first;  // 0 leaves the choice to the kernel.
  int count;
};

// Listens on the first free port of the range, and stores that in `address`. "::" stands for both families.
inline Descriptor listen_at(Address& address, PortRange ports) {
  const int last = ports.first == 0 ? 0 : std::min(ports.first + ports.count - 1, 65535);
  for (int port = ports.first; port <= last; ++port) {
    address.port = static_cast<std::uint16_t>(port);
    sockaddr_storage storage;
    socklen_t length = address.to(storage);
    Descriptor socket{::socket(storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (!socket) break;
    if (!address.is_version_4()) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (port != 0) set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    auto* generic = reinterpret_cast<sockaddr*>(&storage);
    if (bind(socket.get(), generic, length) != 0 || listen(socket.get(), SOMAXCONN) != 0 ||
        getsockname(socket.get(), generic, &length) != 0)
      continue;
    // Both families have the port in the same place.
    address.port = ntohs(reinterpret_cast<const sockaddr_in&>(storage).sin_port);
    return socket;
  }
  return {};
}

inline Descriptor accept_from(const Descriptor& listener) {
  return Descriptor{accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
}

inline Descriptor start_connecting(const Address& address) {
  sockaddr_storage storage;
  const socklen_t length = address.to(storage);
  Descriptor socket{::socket(storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (!socket) return {};
  if (connect(socket.get(), reinterpret_cast<sockaddr*>(&storage), length) != 0 && errno != EINPROGRESS)
    return {};
  return socket;
}

// Whether the two kernels have finished their own handshake, which needs nothing of the peer's process.
inline bool is_connected(int socket) {
  sockaddr_storage storage;
  socklen_t length = sizeof storage;
  return getpeername(socket, reinterpret_cast<sockaddr*>(&storage), &length) == 0;
}

}  // namespace tessera::plugin::sockets

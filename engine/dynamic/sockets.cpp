#include "engine/dynamic/sockets.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "core/base/hash.hpp"
#include "core/shm/job_memory.hpp"

namespace tessera {
namespace {

void set_option(const Descriptor& socket, int level, int option, int value) {
  ::setsockopt(socket.get(), level, option, &value, sizeof value);
}

Descriptor make_socket(int family) {
  Descriptor socket{::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  // A host that drops out is noticed within a minute. Accepted sockets inherit these.
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 20);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 5);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 5);
  return socket;
}

}  // namespace

std::uint64_t this_host() {
  struct stat status {};
  ::stat("/proc/self/ns/net", &status);
  return stable_hash(fmt::format("{} {}", this_host_name(), status.st_ino));
}

std::vector<std::string> own_addresses() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list{first, ::freeifaddrs};
  std::vector<std::string> addresses;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
      char text[NI_MAXHOST];
      if (entry->ifa_addr != nullptr && entry->ifa_addr->sa_family == family &&
          (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP &&
          ::getnameinfo(entry->ifa_addr, sizeof(sockaddr_in6), text, sizeof text, nullptr, 0,
                        NI_NUMERICHOST) == 0 &&
          std::strchr(text, '%') == nullptr)
        addresses.emplace_back(text);
    }
  }
  return addresses;
}

Descriptor listen_at(std::uint16_t& number) {
  for (const int family : {AF_INET6, AF_INET}) {
    Descriptor socket = make_socket(family);
    set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, number != 0 ? 1 : 0);
    sockaddr_in6 address{};  // Both families have the port in the same place, and zeros mean any address.
    address.sin6_family = static_cast<sa_family_t>(family);
    address.sin6_port = htons(number);
    socklen_t length = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (::bind(socket.get(), generic, length) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
        ::getsockname(socket.get(), generic, &length) != 0)
      continue;
    number = ntohs(address.sin6_port);
    return socket;
  }
  return {};
}

Descriptor start_connecting(const std::string& address, std::uint16_t number) {
  addrinfo wishes{};
  wishes.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  wishes.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (::getaddrinfo(address.c_str(), std::to_string(number).c_str(), &wishes, &found) != 0) {
    errno = EAFNOSUPPORT;
    return {};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> place{found, ::freeaddrinfo};
  Descriptor socket = make_socket(place->ai_family);
  if (::connect(socket.get(), place->ai_addr, place->ai_addrlen) != 0 && errno != EINPROGRESS) return {};
  return socket;
}

bool is_connected(const Descriptor& socket) {
  sockaddr_storage address{};
  socklen_t length = sizeof address;
  return ::getpeername(socket.get(), reinterpret_cast<sockaddr*>(&address), &length) == 0;
}

}  // namespace tessera

#include "core/sync/wake_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>
#include <cstring>

#include "core/base/error.hpp"
#include "core/os/random.hpp"

namespace tessera {
namespace {

constexpr char prefix[] = "tessera";
constexpr socklen_t address_length =
    offsetof(sockaddr_un, sun_path) + sizeof prefix + sizeof(tessera_rank_record::wake_address);

// The first byte stays zero, which makes the name abstract.
sockaddr_un address_of(const tessera_rank_record& record) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  std::memcpy(&address.sun_path[1], prefix, sizeof prefix - 1);
  std::memcpy(&address.sun_path[sizeof prefix], record.wake_address, sizeof record.wake_address);
  return address;
}

int own_socket() {
  static const int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  return descriptor;
}

}  // namespace

int open_wake_socket(tessera_rank_record& own) {
  fill_randomly(own.wake_address, sizeof own.wake_address);
  const sockaddr_un address = address_of(own);
  if (bind(own_socket(), reinterpret_cast<const sockaddr*>(&address), address_length) != 0)
    fail(MPI_ERR_OTHER, "cannot make the socket by which other ranks wake this one: {}",
         std::strerror(errno));
  return own_socket();
}

void drain_wakeups(int wake_socket) {
  char byte = 0;
  while (recv(wake_socket, &byte, sizeof byte, 0) >= 0) continue;
}

// If the sleeper's queue is full it will wake anyway.
void send_wakeup(const tessera_rank_record& sleeper) {
  const sockaddr_un address = address_of(sleeper);
  sendto(own_socket(), "", 1, MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address), address_length);
}

}  // namespace tessera

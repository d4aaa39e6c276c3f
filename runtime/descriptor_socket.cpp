#include "runtime/descriptor_socket.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstring>

namespace tessera::runtime {
namespace {

struct Address {
  explicit Address(std::uint64_t name) { fmt::format_to(&unix_form.sun_path[1], "tessera-{:016x}", name); }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&unix_form); }

  sockaddr_un unix_form{.sun_family = AF_UNIX, .sun_path = {}};
};

// One number, and one control message with a T.
template <class T>
struct Datagram {
  Datagram() {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control;
    header.msg_controllen = CMSG_LEN(sizeof(T));  // Exact, so that no sender can pass descriptors unasked.
  }
  Datagram(const Datagram&) = delete;

  void attach(int type, const T& value) {
    cmsghdr* first = CMSG_FIRSTHDR(&header);
    first->cmsg_len = CMSG_LEN(sizeof value);
    first->cmsg_level = SOL_SOCKET;
    first->cmsg_type = type;
    std::memcpy(CMSG_DATA(first), &value, sizeof value);
  }

  bool detach(int type, T& value) {
    const cmsghdr* first = CMSG_FIRSTHDR(&header);
    if (!first || first->cmsg_type != type || first->cmsg_len != CMSG_LEN(sizeof value)) return false;
    std::memcpy(&value, CMSG_DATA(first), sizeof value);
    return true;
  }

  std::uint64_t number = 0;
  iovec part{&number, sizeof number};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(T))] = {};
  msghdr header{};
};

Descriptor make_socket() { return Descriptor(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)); }

bool await_datagram(const Descriptor& socket, int milliseconds) {
  pollfd wanted{socket.get(), POLLIN, 0};
  return TEMP_FAILURE_RETRY(::poll(&wanted, 1, milliseconds)) > 0;
}

}  // namespace

DescriptorServer::DescriptorServer() : socket_(make_socket()) {
  const int on = 1;
  if (::getrandom(&name_, sizeof name_, 0) < 0 ||
      ::setsockopt(socket_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
      ::bind(socket_.get(), Address(name_).get(), sizeof(sockaddr_un)) != 0)
    socket_.close();
}

bool DescriptorServer::serve_one(int descriptor, std::uint64_t password) const {
  sockaddr_un sender{};
  Datagram<ucred> request;
  request.header.msg_name = &sender;
  request.header.msg_namelen = sizeof sender;
  if (!await_datagram(socket_, 2) || ::recvmsg(socket_.get(), &request.header, MSG_DONTWAIT) < 0)
    return false;

  // A wrong password gets no answer, since answers that are left unread would fill the socket's buffer.
  ucred credentials{};
  if (request.number != password || !request.detach(SCM_CREDENTIALS, credentials)) return false;

  const bool granted = credentials.uid == ::getuid();
  Datagram<int> answer;
  answer.attach(SCM_RIGHTS, descriptor);
  if (!granted) answer.header.msg_controllen = 0;
  answer.header.msg_name = &sender;
  answer.header.msg_namelen = request.header.msg_namelen;
  return TEMP_FAILURE_RETRY(::sendmsg(socket_.get(), &answer.header, MSG_NOSIGNAL)) >= 0 && granted;
}

Descriptor ask_for_descriptor(std::uint64_t server, std::uint64_t password,
                              std::chrono::milliseconds patience) {
  const Descriptor socket = make_socket();
  const sockaddr any_name{.sa_family = AF_UNIX, .sa_data = {}};
  Datagram<int> answer;
  int descriptor = -1;
  if (::bind(socket.get(), &any_name, sizeof any_name.sa_family) == 0 &&
      ::connect(socket.get(), Address(server).get(), sizeof(sockaddr_un)) == 0 &&
      TEMP_FAILURE_RETRY(::send(socket.get(), &password, sizeof password, MSG_NOSIGNAL)) > 0 &&
      await_datagram(socket, static_cast<int>(patience.count())) &&
      ::recvmsg(socket.get(), &answer.header, MSG_CMSG_CLOEXEC) > 0)
    answer.detach(SCM_RIGHTS, descriptor);
  return Descriptor(descriptor);
}

}  // namespace tessera::runtime

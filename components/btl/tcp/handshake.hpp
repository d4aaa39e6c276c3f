// How two ranks prove to each other who they are, before any frame is parsed.
//
// The listener sends a Challenge, the connector a Greeting, and the listener a Welcome. Each proof covers a
// random number of the other side's, so a recorded one is worthless, and the secret never travels.
#pragma once

#include <sys/random.h>
#include <sys/socket.h>

#include <functional>
#include <tessera/keyed_hash.hpp>

#include "socket.hpp"

namespace tessera::tcp {

// "Tess", and the version of the wire protocol.
inline constexpr std::uint64_t protocol_mark = 0x0000000173736554;

struct Challenge {
  std::uint64_t mark;
  std::uint64_t nonce;
};

struct Greeting {
  std::uint64_t from;  // Its name.
  std::uint64_t nonce;
  std::uint64_t proof;
};

struct Welcome {
  std::uint64_t proof;
};

enum class Role : std::uint8_t { connector, listener };

// Between jobs, the listener's secret counts.
inline std::uint64_t proof(Role role, std::uint64_t connector_name, tessera_process listener,
                           std::uint64_t challenge, std::uint64_t greeting) {
  return plugin::keyed_hash(job().secret_of(listener),
                            {protocol_mark, static_cast<std::uint64_t>(role), connector_name,
                             job().name_of(listener), challenge, greeting});
}

inline std::uint64_t random_nonce() {
  std::uint64_t nonce = 0;
  while (getrandom(&nonce, sizeof nonce, 0) != sizeof nonce)
    if (errno != EINTR) plugin::fatal("cannot get random bytes: %s", std::strerror(errno));
  return nonce;
}

// A new socket's buffer always has room for these.
template <class Message>
bool send_message(const Descriptor& socket, const Message& message) {
  return send(socket.get(), &message, sizeof message, MSG_NOSIGNAL) == sizeof message;
}

// A message that may come in parts. It reads no byte beyond its own.
template <class Message>
class Arriving {
 public:
  enum class State { incomplete, complete, lost };

  State read(const Descriptor& socket) {
    const ssize_t count =
        recv(socket.get(), reinterpret_cast<char*>(&message) + filled_, sizeof message - filled_, 0);
    if (count == 0) errno = ECONNRESET;
    if (count <= 0) return would_block() ? State::incomplete : State::lost;
    filled_ += static_cast<std::size_t>(count);
    return is_complete() ? State::complete : State::incomplete;
  }

  bool is_complete() const { return filled_ == sizeof message; }

  Message message{};

 private:
  std::size_t filled_ = 0;
};

// Takes over a socket whose other end has proved to be that process.
using Established = std::function<void(tessera_process, Descriptor)>;

}  // namespace tessera::tcp

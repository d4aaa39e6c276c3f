// How the two ends of a connection prove that they know a secret, before anything else is parsed.
//
// The server sends a Challenge, the client a Greeting, and the server a Welcome. Each proof covers a random
// number that the other side chose, so a recorded proof is worthless, and the secret never travels.
#pragma once

#include <sys/random.h>

#include <tessera/keyed_hash.hpp>
#include <tessera/sockets/socket.hpp>

namespace tessera::plugin::sockets {

enum class Role : std::uint8_t { client, server };

// What both ends know beforehand.
struct Credentials {
  // A network without connections has no challenge, and leaves both nonces 0.
  std::uint64_t proof(Role role, std::uint64_t client, std::uint64_t server_nonce = 0,
                      std::uint64_t client_nonce = 0) const {
    return keyed_hash(
        secret, {protocol, static_cast<std::uint64_t>(role), client, server, server_nonce, client_nonce});
  }

  std::uint64_t protocol;      // Its name and version, so that no proof is valid in another protocol.
  const std::uint8_t* secret;  // 16 bytes.
  std::uint64_t server = 0;    // Its name, where several servers share the secret.
};

enum class HandshakeState : std::uint8_t {
  pending,
  done,
  lost,            // The connection has failed, and errno says why.
  other_protocol,  // Something else listens there.
  wrong_proof
};

// A new socket's buffer always has room for these.
template <class Message>
bool send_message(const Descriptor& socket, const Message& message) {
  return send(socket.get(), &message, sizeof message, MSG_NOSIGNAL) == sizeof message;
}

// A message that may arrive in parts. It reads no byte beyond its own.
template <class Message>
class Incoming {
 public:
  HandshakeState read(const Descriptor& socket) {
    if (is_complete()) return HandshakeState::done;
    const ssize_t count =
        recv(socket.get(), reinterpret_cast<char*>(&message) + filled_, sizeof message - filled_, 0);
    if (count == 0) errno = ECONNRESET;
    if (count <= 0) return would_block() ? HandshakeState::pending : HandshakeState::lost;
    filled_ += static_cast<std::size_t>(count);
    return is_complete() ? HandshakeState::done : HandshakeState::pending;
  }

  bool is_complete() const { return filled_ == sizeof message; }

  Message message{};

 private:
  std::size_t filled_ = 0;
};

struct Challenge {
  std::uint64_t protocol;
  std::uint64_t nonce;
};

struct Greeting {
  std::uint64_t client;
  std::uint64_t nonce;
  std::uint64_t proof;
};

struct Welcome {
  std::uint64_t proof;
};

inline bool make_nonce(std::uint64_t& nonce) {
  return TEMP_FAILURE_RETRY(getrandom(&nonce, sizeof nonce, 0)) == sizeof nonce;
}

class ClientHandshake {
 public:
  // Call it whenever the socket is readable. It is done once the server has proved itself.
  HandshakeState advance(const Descriptor& socket, const Credentials& credentials,
                         std::uint64_t own_name = 0) {
    const auto proof = [&](Role role) {
      return credentials.proof(role, own_name, challenge_.message.nonce, nonce_);
    };
    if (has_greeted()) {
      if (const HandshakeState state = welcome_.read(socket); state != HandshakeState::done) return state;
      return welcome_.message.proof == proof(Role::server) ? HandshakeState::done
                                                           : HandshakeState::wrong_proof;
    }
    if (const HandshakeState state = challenge_.read(socket); state != HandshakeState::done) return state;
    if (challenge_.message.protocol != credentials.protocol) return HandshakeState::other_protocol;
    if (!make_nonce(nonce_)) return HandshakeState::lost;
    send_message(socket,
                 Greeting{own_name, nonce_, proof(Role::client)});  // If it fails, so does the next read.
    return HandshakeState::pending;
  }

  // What the server speaks, once its challenge has come.
  std::uint64_t servers_protocol() const { return challenge_.message.protocol; }

  // From then on the server may already be using the connection.
  bool has_greeted() const { return challenge_.is_complete(); }

 private:
  std::uint64_t nonce_ = 0;
  Incoming<Challenge> challenge_;
  Incoming<Welcome> welcome_;
};

class ServerHandshake {
 public:
  bool send_challenge(const Descriptor& socket, std::uint64_t protocol) {
    return make_nonce(nonce_) && send_message(socket, Challenge{protocol, nonce_});
  }

  // It is done once the client has proved itself. The server then decides whether to welcome it.
  HandshakeState read_greeting(const Descriptor& socket, const Credentials& credentials) {
    if (const HandshakeState state = greeting_.read(socket); state != HandshakeState::done) return state;
    return greeting_.message.proof == proof(Role::client, credentials) ? HandshakeState::done
                                                                       : HandshakeState::wrong_proof;
  }

  std::uint64_t client() const { return greeting_.message.client; }

  bool send_welcome(const Descriptor& socket, const Credentials& credentials) const {
    return send_message(socket, Welcome{proof(Role::server, credentials)});
  }

 private:
  std::uint64_t proof(Role role, const Credentials& credentials) const {
    return credentials.proof(role, client(), nonce_, greeting_.message.nonce);
  }

  std::uint64_t nonce_ = 0;
  Incoming<Greeting> greeting_;
};

}  // namespace tessera::plugin::sockets

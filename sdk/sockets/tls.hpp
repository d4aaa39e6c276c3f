// TLS 1.3 between two ends that share a key. No certificates are involved, and a fresh Diffie-Hellman
// exchange keeps the traffic private even from whoever learns the key later.
//
// A session only turns text into ciphertext and back. Its owner moves the ciphertext, and so keeps its own
// way of waiting for the socket. Including this needs OpenSSL's headers; the library is loaded on first use.
#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <memory>
#include <span>
#include <stdexcept>
#include <tessera/foreign_library.hpp>
#include <tessera/serialise.hpp>
#include <tessera/sockets/handshake.hpp>

namespace tessera::plugin::sockets {

// OpenSSL is missing or refuses to work, or the ciphertext is not what the other end has sent.
struct TlsFailure : std::runtime_error {
  using runtime_error::runtime_error;
};

namespace detail {

struct Libssl {
  const ForeignLibrary library{"libssl.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION)};
  TESSERA_IMPORT(BIO_ctrl_get_write_guarantee);
  TESSERA_IMPORT(BIO_ctrl_pending);
  TESSERA_IMPORT(BIO_free_all);
  TESSERA_IMPORT(BIO_new_bio_pair);
  TESSERA_IMPORT(BIO_nread);
  TESSERA_IMPORT(BIO_nread0);
  TESSERA_IMPORT(BIO_nwrite);
  TESSERA_IMPORT(BIO_nwrite0);
  TESSERA_IMPORT(ERR_clear_error);
  TESSERA_IMPORT(ERR_peek_last_error);
  TESSERA_IMPORT(ERR_reason_error_string);
  TESSERA_IMPORT(OPENSSL_init_ssl);
  TESSERA_IMPORT(SSL_CTX_ctrl);
  TESSERA_IMPORT(SSL_CTX_new);
  TESSERA_IMPORT(SSL_CTX_set_ciphersuites);
  TESSERA_IMPORT(SSL_CTX_set_num_tickets);
  TESSERA_IMPORT(SSL_CTX_set_psk_client_callback);
  TESSERA_IMPORT(SSL_CTX_set_psk_server_callback);
  TESSERA_IMPORT(SSL_do_handshake);
  TESSERA_IMPORT(SSL_free);
  TESSERA_IMPORT(SSL_get_ex_data);
  TESSERA_IMPORT(SSL_key_update);
  TESSERA_IMPORT(SSL_new);
  TESSERA_IMPORT(SSL_read_ex);
  TESSERA_IMPORT(SSL_rstate_string);
  TESSERA_IMPORT(SSL_session_reused);
  TESSERA_IMPORT(SSL_set_accept_state);
  TESSERA_IMPORT(SSL_set_bio);
  TESSERA_IMPORT(SSL_set_connect_state);
  TESSERA_IMPORT(SSL_set_ex_data);
  TESSERA_IMPORT(SSL_want);
  TESSERA_IMPORT(SSL_write_ex);
  TESSERA_IMPORT(TLS_method);
};

inline const Libssl& libssl() try {
  static const Libssl loaded;
  return loaded;
} catch (const Declined& reason) {
  throw TlsFailure{std::string{"encryption needs OpenSSL 3; install it (Debian: libssl3): "} + reason.reason};
}

// The program may use OpenSSL too, so no error is left in the thread's queue.
inline void check_tls(bool has_worked, const char* action) {
  if (has_worked) return;
  const char* reason = libssl().ERR_reason_error_string(libssl().ERR_peek_last_error());
  libssl().ERR_clear_error();
  throw TlsFailure{std::string{"OpenSSL cannot "} + action + ": " + (reason ? reason : "no reason given")};
}

inline unsigned give_key(SSL* connection, const char* /*identity*/, unsigned char* key, unsigned room) {
  const auto& own = *static_cast<const std::string*>(libssl().SSL_get_ex_data(connection, 0));
  return static_cast<unsigned>(own.copy(reinterpret_cast<char*>(key), room));
}

inline unsigned offer_key(SSL* connection, const char* /*hint*/, char* identity, unsigned identity_room,
                          unsigned char* key, unsigned room) {
  std::snprintf(identity, identity_room, "tessera");
  return give_key(connection, identity, key, room);
}

inline SSL_CTX* make_tls_context() {
  const Libssl& ssl = libssl();
  // A program may call MPI_Finalize from an exit handler, which would run after OpenSSL's own.
  ssl.OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
  SSL_CTX* context = ssl.SSL_CTX_new(ssl.TLS_method());
  check_tls(context != nullptr &&
                ssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_3_VERSION, nullptr) == 1 &&
                ssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_MAX_PROTO_VERSION, TLS1_3_VERSION, nullptr) == 1 &&
                ssl.SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") == 1 &&
                ssl.SSL_CTX_set_num_tickets(context, 0) == 1,
            "set up TLS 1.3; check its configuration (openssl.cnf)");
  ssl.SSL_CTX_set_psk_client_callback(context, offer_key);
  ssl.SSL_CTX_set_psk_server_callback(context, give_key);
  return context;
}

inline SSL_CTX* tls_context() {
  static SSL_CTX* const context = make_tls_context();
  return context;
}

}  // namespace detail

// Finds out beforehand whether sessions can be made. Throws TlsFailure.
inline void require_tls() { detail::tls_context(); }

// The key names both ends, so that one client's stream cannot pass for another's.
inline std::string tls_key(const Credentials& credentials, std::uint64_t client = 0) {
  return std::string{reinterpret_cast<const char*>(credentials.secret), TESSERA_SECRET_BYTES} +
         serialise(credentials.protocol, credentials.server, client);
}

// Its constructor, `encrypt` and `decrypt` throw TlsFailure, and may each leave ciphertext to send.
class TlsSession {
 public:
  static constexpr std::size_t longest_record = SSL3_RT_HEADER_LENGTH + SSL3_RT_MAX_TLS13_ENCRYPTED_LENGTH;

  // RFC 8446, section 5.5, allows 2^24.5 records under one key of AES-GCM.
  TlsSession(Role role, std::string key, std::uint32_t records_per_key = 1U << 23)
      : key_{std::move(key)}, records_per_key_{records_per_key} {
    BIO* inner = nullptr;
    BIO* outer = nullptr;
    detail::check_tls(connection_ && ssl_.BIO_new_bio_pair(&inner, buffer_bytes, &outer, buffer_bytes) == 1 &&
                          ssl_.SSL_set_ex_data(connection_.get(), 0, &key_) == 1,
                      "make a session");
    inner_ = inner;
    outer_.reset(outer);
    ssl_.SSL_set_bio(connection_.get(), inner, inner);
    (role == Role::client ? ssl_.SSL_set_connect_state : ssl_.SSL_set_accept_state)(connection_.get());
    advance_handshake();
  }
  TlsSession(const TlsSession&) = delete;
  TlsSession& operator=(const TlsSession&) = delete;

  // Whether the handshake is over. `decrypt` advances it.
  bool is_established() const { return is_established_; }

  // Takes as much of the text as there is room for, and returns how much that is.
  std::size_t encrypt(std::span<const std::byte> text) {
    std::size_t taken = 0;
    while (taken < text.size() && has_room_for_record()) {
      if (++records_ % records_per_key_ == 0) change_key();
      const std::size_t bytes = std::min<std::size_t>(text.size() - taken, SSL3_RT_MAX_PLAIN_LENGTH);
      std::size_t count = 0;
      detail::check_tls(ssl_.SSL_write_ex(connection_.get(), &text[taken], bytes, &count) == 1, "encrypt");
      taken += count;
    }
    return taken;
  }

  // The first part of the ciphertext that is yet to be sent.
  std::span<const std::byte> output() const {
    if (unsent() == 0) return {};
    char* start = nullptr;
    const int bytes = ssl_.BIO_nread0(outer_.get(), &start);
    return {reinterpret_cast<const std::byte*>(start), static_cast<std::size_t>(bytes)};
  }
  void note_sent(std::size_t bytes) {
    if (bytes > 0) ssl_.BIO_nread(outer_.get(), nullptr, static_cast<int>(bytes));
  }
  std::size_t unsent() const { return ssl_.BIO_ctrl_pending(outer_.get()); }

  // Where arriving ciphertext goes. Only use it while `has_input` is false.
  std::span<std::byte> input_room() const {
    char* start = nullptr;
    const int bytes = ssl_.BIO_nwrite0(outer_.get(), &start);
    return {reinterpret_cast<std::byte*>(start), static_cast<std::size_t>(bytes)};
  }
  void note_received(std::size_t bytes) {
    if (bytes == 0) return;
    char* start = nullptr;
    ssl_.BIO_nwrite(outer_.get(), &start, static_cast<int>(bytes));
    has_input_ = true;
  }

  // Whether `decrypt` may give more without new ciphertext. No descriptor tells of that.
  bool has_input() const { return has_input_; }

  // Returns how much of `room` it has filled. Nothing gets there that has not been authenticated.
  std::size_t decrypt(std::span<std::byte> room) {
    if (!is_established_) advance_handshake();
    std::size_t filled = 0;
    while (has_input_ && filled < room.size()) {
      std::size_t count = 0;
      if (ssl_.SSL_read_ex(connection_.get(), &room[filled], room.size() - filled, &count) != 1)
        await_input("decrypt");
      filled += count;
    }
    return filled;
  }

  // Whether a record has begun to arrive. Its length is authenticated only with its end.
  bool awaits_rest_of_record() const {
    return std::string_view{ssl_.SSL_rstate_string(connection_.get())} == "RB";
  }

 private:
  static constexpr std::size_t buffer_bytes = 4 * longest_record;

  void advance_handshake() {
    if (ssl_.SSL_do_handshake(connection_.get()) != 1) return await_input("finish the handshake");
    // A server may pass over the key and show a certificate instead.
    if (ssl_.SSL_session_reused(connection_.get()) != 1) throw TlsFailure{"the other end lacks the key"};
    is_established_ = true;
  }

  // For a call that has not succeeded. It has failed, unless it only needs more ciphertext.
  void await_input(const char* action) {
    detail::check_tls(ssl_.SSL_want(connection_.get()) == SSL_READING, action);
    has_input_ = false;
  }

  // A write that finds no room would have to be repeated with the same text. The longest record has padding
  // that is not used here, and so leaves room for a change of key.
  bool has_room_for_record() const {
    return is_established_ && ssl_.BIO_ctrl_get_write_guarantee(inner_) >= longest_record;
  }

  void change_key() {
    detail::check_tls(ssl_.SSL_key_update(connection_.get(), SSL_KEY_UPDATE_NOT_REQUESTED) == 1 &&
                          ssl_.SSL_do_handshake(connection_.get()) == 1,
                      "change a key");
  }

  const detail::Libssl& ssl_ = detail::libssl();
  std::string key_;
  std::unique_ptr<SSL, void (*)(SSL*)> connection_{ssl_.SSL_new(detail::tls_context()), ssl_.SSL_free};
  BIO* inner_ = nullptr;  // The connection owns this end of the pair of buffers.
  std::unique_ptr<BIO, void (*)(BIO*)> outer_{nullptr, ssl_.BIO_free_all};
  std::uint32_t records_per_key_;
  std::uint64_t records_ = 0;
  bool is_established_ = false;
  bool has_input_ = false;
};

}  // namespace tessera::plugin::sockets

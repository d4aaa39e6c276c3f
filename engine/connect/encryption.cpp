#include "engine/connect/encryption.hpp"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <array>
#include <climits>
#include <tessera/foreign_library.hpp>

#include "core/base/error.hpp"
#include "core/os/random.hpp"

namespace tessera {
namespace {

constexpr std::size_t key_bytes = 32;
constexpr std::size_t salt_bytes = 32;
constexpr std::size_t tag_bytes = 16;

struct Libcrypto {
  const plugin::ForeignLibrary library{"libcrypto.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION)};
  TESSERA_IMPORT(EVP_CIPHER_CTX_ctrl);
  TESSERA_IMPORT(EVP_CIPHER_CTX_free);
  TESSERA_IMPORT(EVP_CIPHER_CTX_new);
  TESSERA_IMPORT(EVP_CipherFinal_ex);
  TESSERA_IMPORT(EVP_CipherInit_ex);
  TESSERA_IMPORT(EVP_CipherUpdate);
  TESSERA_IMPORT(EVP_PKEY_CTX_free);
  TESSERA_IMPORT(EVP_PKEY_CTX_new);
  TESSERA_IMPORT(EVP_PKEY_Q_keygen);
  TESSERA_IMPORT(EVP_PKEY_copy_parameters);
  TESSERA_IMPORT(EVP_PKEY_derive);
  TESSERA_IMPORT(EVP_PKEY_derive_init);
  TESSERA_IMPORT(EVP_PKEY_derive_set_peer);
  TESSERA_IMPORT(EVP_PKEY_free);
  TESSERA_IMPORT(EVP_PKEY_get_octet_string_param);
  TESSERA_IMPORT(EVP_PKEY_new);
  TESSERA_IMPORT(EVP_PKEY_set1_encoded_public_key);
  TESSERA_IMPORT(EVP_Q_mac);
  TESSERA_IMPORT(EVP_aes_256_gcm);
  TESSERA_IMPORT(OPENSSL_init_crypto);

  // A program may call MPI_Finalize from an exit handler, which would run after OpenSSL's own.
  Libcrypto() { OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr); }
};

const Libcrypto& libcrypto() try {
  static const Libcrypto loaded;
  return loaded;
} catch (const plugin::Declined& reason) {
  fail(MPI_ERR_OTHER, "jobs need OpenSSL 3 to connect; install it (Debian: libssl3): {}", reason.reason);
}

void require_success(bool has_worked, std::string_view action) {
  if (!has_worked) fail(MPI_ERR_OTHER, "OpenSSL cannot {}; check its configuration (openssl.cnf)", action);
}

const unsigned char* bytes_in(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* room_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

using AuthenticationTag = std::array<char, tag_bytes>;

// Encrypts or decrypts one text with AES-GCM.
class Cipher {
 public:
  enum Direction { decrypting, encrypting };

  Cipher(std::string_view secret, std::string_view salt, std::string_view context, Direction direction) {
    const std::string key = derive_key(secret, std::string{salt}.append(context));
    constexpr unsigned char nonce[12] = {};  // It need not vary, since no key is used twice.
    require_success(state_ && crypto_.EVP_CipherInit_ex(state_.get(), crypto_.EVP_aes_256_gcm(), nullptr,
                                                        bytes_in(key), nonce, direction) == 1,
                    "use AES-256-GCM");
  }

  std::string transform(std::string_view text) {
    if (text.size() > INT_MAX) fail(MPI_ERR_OTHER, "the jobs have too many processes to connect");
    std::string result(text.size(), '\0');
    int length = static_cast<int>(text.size());
    require_success(text.empty() || crypto_.EVP_CipherUpdate(state_.get(), room_in(result), &length,
                                                             bytes_in(text), length) == 1,
                    "use AES-256-GCM");
    return result;
  }

  AuthenticationTag make_tag() {
    AuthenticationTag tag{};
    require_success(finish() && control(EVP_CTRL_AEAD_GET_TAG, tag), "use AES-256-GCM");
    return tag;
  }

  bool matches(AuthenticationTag tag) { return control(EVP_CTRL_AEAD_SET_TAG, tag) && finish(); }

 private:
  bool control(int request, AuthenticationTag& tag) {
    return crypto_.EVP_CIPHER_CTX_ctrl(state_.get(), request, tag_bytes, tag.data()) > 0;
  }

  bool finish() {
    unsigned char rest[EVP_MAX_BLOCK_LENGTH];  // GCM leaves none.
    int length = 0;
    return crypto_.EVP_CipherFinal_ex(state_.get(), rest, &length) == 1;
  }

  const Libcrypto& crypto_ = libcrypto();
  Owned<EVP_CIPHER_CTX> state_{crypto_.EVP_CIPHER_CTX_new(), crypto_.EVP_CIPHER_CTX_free};
};

[[noreturn]] void reject_message() {
  fail(MPI_ERR_OTHER,
       "a message of the connect handshake was altered on its way, or its sender does not know the secret");
}

}  // namespace

void require_libcrypto() { libcrypto(); }

std::string derive_key(std::string_view secret, std::string_view context) {
  std::string key(key_bytes, '\0');
  require_success(
      libcrypto().EVP_Q_mac(nullptr, "HMAC", nullptr, "SHA256", nullptr, secret.data(), secret.size(),
                            bytes_in(context), context.size(), room_in(key), key.size(), nullptr) != nullptr,
      "use HMAC-SHA-256");
  return key;
}

// A message is the salt, the encrypted text and the tag.
std::string encrypt(std::string_view secret, std::string_view context, std::string_view text) {
  std::string message(salt_bytes, '\0');
  fill_randomly(message.data(), salt_bytes);
  Cipher cipher{secret, message, context, Cipher::encrypting};
  message += cipher.transform(text);
  const AuthenticationTag tag = cipher.make_tag();
  return message.append(tag.data(), tag.size());
}

std::string decrypt(std::string_view secret, std::string_view context, std::string_view message) {
  if (message.size() < salt_bytes + tag_bytes) reject_message();
  AuthenticationTag tag{};
  message.copy(tag.data(), tag_bytes, message.size() - tag_bytes);
  Cipher cipher{secret, message.substr(0, salt_bytes), context, Cipher::decrypting};
  std::string text = cipher.transform(message.substr(salt_bytes, message.size() - salt_bytes - tag_bytes));
  if (!cipher.matches(tag)) reject_message();
  return text;
}

KeyExchange::KeyExchange() {
  const Libcrypto& crypto = libcrypto();
  pair_.reset(crypto.EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), crypto.EVP_PKEY_free);
  std::size_t length = 1 + 2 * key_bytes;  // A mark, and the point's two coordinates.
  public_key_.resize(length);
  require_success(
      pair_ && crypto.EVP_PKEY_get_octet_string_param(pair_.get(), OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY,
                                                      room_in(public_key_), length, &length) == 1,
      "make a key on the curve P-256");
  public_key_.resize(length);
}

std::string KeyExchange::shared_secret(std::string_view other_public_key) const {
  const Libcrypto& crypto = libcrypto();
  const Owned<EVP_PKEY> other{crypto.EVP_PKEY_new(), crypto.EVP_PKEY_free};
  const Owned<EVP_PKEY_CTX> exchange{crypto.EVP_PKEY_CTX_new(pair_.get(), nullptr), crypto.EVP_PKEY_CTX_free};
  require_success(other && exchange && crypto.EVP_PKEY_copy_parameters(other.get(), pair_.get()) == 1 &&
                      crypto.EVP_PKEY_derive_init(exchange.get()) == 1,
                  "exchange keys");
  // These also check that the point lies on the curve.
  if (crypto.EVP_PKEY_set1_encoded_public_key(other.get(), bytes_in(other_public_key),
                                              other_public_key.size()) != 1 ||
      crypto.EVP_PKEY_derive_set_peer(exchange.get(), other.get()) != 1)
    reject_message();
  std::string secret(key_bytes, '\0');
  std::size_t length = secret.size();
  require_success(crypto.EVP_PKEY_derive(exchange.get(), room_in(secret), &length) == 1, "exchange keys");
  return secret;
}

ChannelCipher::ChannelCipher(const KeyExchange& own, std::string_view other_public_key,
                             std::string_view secret) {
  // Both directions would have one key, and an echo would pass for the other leader.
  if (other_public_key == own.public_key())
    fail(MPI_ERR_OTHER, "the other side only echoes what it is sent, and is no MPI process");
  const std::string root = derive_key(own.shared_secret(other_public_key), secret);
  sending_key_ = derive_key(root, fmt::format("{}{}", own.public_key(), other_public_key));
  receiving_key_ = derive_key(root, fmt::format("{}{}", other_public_key, own.public_key()));
}

std::string ChannelCipher::encrypt_next(std::string_view text) {
  return encrypt(sending_key_, std::to_string(sent_++), text);
}

std::string ChannelCipher::decrypt_next(std::string_view message) {
  return decrypt(receiving_key_, std::to_string(received_++), message);
}

}  // namespace tessera

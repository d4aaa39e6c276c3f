// What the connect handshake needs of OpenSSL's libcrypto, which is loaded by the first call here. All of it
// throws MPI_ERR_OTHER.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct evp_pkey_st;

namespace tessera {

// Finds out beforehand whether the library can be loaded.
void require_libcrypto();

// HMAC-SHA-256. Different contexts give unrelated keys.
std::string derive_key(std::string_view secret, std::string_view context);

// AES-256-GCM, under a key that is derived anew for each text from the secret, the context and a random salt.
std::string encrypt(std::string_view secret, std::string_view context, std::string_view text);
// Throws unless the message is unaltered, and was made with the same secret and context.
std::string decrypt(std::string_view secret, std::string_view context, std::string_view message);

// One side of a Diffie-Hellman exchange on the curve P-256, which OpenSSL offers in FIPS mode too.
class KeyExchange {
 public:
  KeyExchange();

  const std::string& public_key() const { return public_key_; }
  std::string shared_secret(std::string_view other_public_key) const;

 private:
  std::shared_ptr<evp_pkey_st> pair_;
  std::string public_key_;
};

// Encrypts what two leaders tell each other. The keys are derived from a fresh key exchange, so an
// eavesdropper learns nothing even if it knows the leaders' secret. They also depend on that secret, so a man
// in the middle needs it.
class ChannelCipher {
 public:
  // `secret` is empty if the leaders have none in common.
  ChannelCipher(const KeyExchange& own, std::string_view other_public_key, std::string_view secret);

  std::string encrypt_next(std::string_view text);
  // Throws for any message but the other leader's next one.
  std::string decrypt_next(std::string_view message);

 private:
  std::string sending_key_;
  std::string receiving_key_;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
};

}  // namespace tessera

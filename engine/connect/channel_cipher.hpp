// Encrypts what two leaders tell each other. The keys are derived from a fresh key exchange, so an
// eavesdropper learns nothing even if it knows the leaders' secret. They also depend on that secret, so a man
// in the middle needs it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/connect/encryption.hpp"

namespace tessera {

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

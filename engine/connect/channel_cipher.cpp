#include "engine/connect/channel_cipher.hpp"

#include "core/base/error.hpp"

namespace tessera {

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

#include "engine/connect/encryption.hpp"

#include <gtest/gtest.h>

#include "core/base/error.hpp"

namespace tessera {
namespace {

// The first bytes of test case 2 in RFC 4231.
TEST(Encryption, KeysAreDerivedByHmacSha256) {
  EXPECT_EQ(derive_key("Jefe", "what do ya want for nothing?").substr(0, 8),
            "\x5b\xdc\xc1\x46\xbf\x60\x75\x4e");
}

TEST(Encryption, ATextComesBackAndNeverLooksTheSameTwice) {
  for (const std::string& text : {std::string{}, std::string{"text"}, std::string(100000, 'x')}) {
    const std::string message = encrypt("secret", "context", text);
    EXPECT_EQ(decrypt("secret", "context", message), text);
    EXPECT_NE(message.substr(message.size() - 16),
              encrypt("secret", "context", text).substr(message.size() - 16));
  }
}

TEST(Encryption, RefusesAnotherSecretOrContextAndAnyChange) {
  const std::string message = encrypt("secret", "context", "text");
  EXPECT_THROW(decrypt("other", "context", message), Error);
  EXPECT_THROW(decrypt("secret", "other", message), Error);
  for (std::size_t place = 0; place < message.size(); ++place) {
    std::string changed = message;
    changed[place] ^= 1;
    EXPECT_THROW(decrypt("secret", "context", changed), Error);
    EXPECT_THROW(decrypt("secret", "context", message.substr(0, place)), Error);
  }
}

class Leaders : public testing::Test {
 protected:
  const KeyExchange own_keys;
  const KeyExchange other_keys;
  ChannelCipher own{own_keys, other_keys.public_key(), "port"};
  ChannelCipher other{other_keys, own_keys.public_key(), "port"};
};

TEST_F(Leaders, UnderstandEachOtherBothWays) {
  for (const char* text : {"one", "two"}) {
    EXPECT_EQ(other.decrypt_next(own.encrypt_next(text)), text);
    EXPECT_EQ(own.decrypt_next(other.encrypt_next(text)), text);
  }
}

TEST_F(Leaders, RefuseAMessageThatIsRepeatedOrSentBack) {
  const std::string message = own.encrypt_next("one");
  EXPECT_THROW(own.decrypt_next(message), Error);
  other.decrypt_next(message);
  EXPECT_THROW(other.decrypt_next(message), Error);
}

TEST_F(Leaders, NeedBothThePortsSecretAndThisHandshakesKeys) {
  const std::string message = own.encrypt_next("one");
  EXPECT_THROW(ChannelCipher(other_keys, own_keys.public_key(), "another port").decrypt_next(message), Error);
  EXPECT_THROW(ChannelCipher(KeyExchange{}, own_keys.public_key(), "port").decrypt_next(message), Error);
}

TEST_F(Leaders, RefuseAKeyThatIsTheirOwnOrNoPointOfTheCurve) {
  std::string off_the_curve = other_keys.public_key();
  off_the_curve.back() ^= 1;
  for (const std::string& key : {own_keys.public_key(), off_the_curve, std::string(1, '\0'), std::string{}})
    EXPECT_THROW(ChannelCipher(own_keys, key, "port"), Error);
}

}  // namespace
}  // namespace tessera

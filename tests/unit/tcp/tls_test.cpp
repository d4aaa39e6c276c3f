#include <gtest/gtest.h>

#include <random>
#include <tessera/sockets/tls.hpp>

namespace tessera::plugin::sockets {
namespace {

using Text = std::vector<std::byte>;

// Moves at most `most` bytes of ciphertext, and returns the text that they complete.
Text carry(TlsSession& from, TlsSession& to, std::size_t most = SIZE_MAX) {
  const std::span<const std::byte> ciphertext = from.output();
  const std::span<std::byte> room = to.input_room();
  const std::size_t bytes = std::min({most, ciphertext.size(), room.size()});
  std::copy_n(ciphertext.begin(), bytes, room.begin());
  from.note_sent(bytes);
  to.note_received(bytes);
  Text text;
  for (std::byte piece[1000]; to.has_input();) text.insert(text.end(), piece, piece + to.decrypt(piece));
  return text;
}

void shake_hands(TlsSession& client, TlsSession& server) {
  carry(client, server);
  carry(server, client);
  carry(client, server);
}

TEST(Tls, TakesNoTextBeforeTheHandshakeIsOver) {
  TlsSession client{Role::client, "key"};
  TlsSession server{Role::server, "key"};
  EXPECT_EQ(client.encrypt(Text(10)), 0U);
  shake_hands(client, server);
  EXPECT_EQ(client.encrypt(Text(10)), 10U);
  EXPECT_EQ(server.encrypt(Text(10)), 10U);
}

TEST(Tls, AKeyIsForOneSecretServerAndClient) {
  constexpr std::uint8_t secret[16] = {1};
  constexpr std::uint8_t other_secret[16] = {1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
  for (const std::string& key :
       {tls_key({7, other_secret, 3}, 5), tls_key({7, secret, 4}, 5), tls_key({7, secret, 3}, 6)}) {
    TlsSession client{Role::client, key};
    TlsSession server{Role::server, tls_key({7, secret, 3}, 5)};
    EXPECT_THROW(shake_hands(client, server), TlsFailure);
    EXPECT_FALSE(client.is_established() || server.is_established());
  }
}

TEST(Tls, TextArrivesWholeHoweverItIsCutAndHoweverOftenTheKeyChanges) {
  for (const std::uint32_t records_per_key : {1U, 3U, 1000U}) {
    std::mt19937 random{records_per_key};
    TlsSession client{Role::client, "key", records_per_key};
    TlsSession server{Role::server, "key"};
    shake_hands(client, server);
    Text sent(1 << 20);
    std::ranges::generate(sent, [&] { return static_cast<std::byte>(random()); });
    Text received;
    for (std::span<const std::byte> rest{sent}; !rest.empty() || client.unsent() > 0;) {
      rest = rest.subspan(client.encrypt(rest.first(std::min<std::size_t>(rest.size(), random() % 50000))));
      std::ranges::copy(carry(client, server, random() % 30000), std::back_inserter(received));
    }
    EXPECT_TRUE(received == sent) << records_per_key;
  }
}

TEST(Tls, AChangeOfKeyIsARecordOfItsOwn) {
  TlsSession client{Role::client, "key", 2};
  TlsSession server{Role::server, "key"};
  shake_hands(client, server);
  client.encrypt(Text(10));
  const std::size_t one_record = client.unsent();
  client.encrypt(Text(10));
  EXPECT_GT(client.unsent(), 2 * one_record);
}

TEST(Tls, NoAlteredByteOfARecordGivesText) {
  constexpr std::size_t record_bytes = 5 + 10 + 1 + 16;
  for (std::size_t place = 0; place < record_bytes; ++place) {
    TlsSession client{Role::client, "key"};
    TlsSession server{Role::server, "key"};
    shake_hands(client, server);
    client.encrypt(Text(10));
    ASSERT_EQ(client.unsent(), record_bytes);
    const_cast<std::byte&>(client.output()[place]) ^= std::byte{1};
    try {
      EXPECT_EQ(carry(client, server), Text{}) << place;
      EXPECT_TRUE(server.awaits_rest_of_record()) << place;
    } catch (const TlsFailure&) {
      EXPECT_NE(place, 3U) << "a longer record cannot be judged yet";
    }
  }
}

}  // namespace
}  // namespace tessera::plugin::sockets

#include <gtest/gtest.h>

#include <tessera/keyed_hash.hpp>
#include <tessera/sockets/event_loop.hpp>
#include <tessera/sockets/handshake.hpp>

#include "components/btl/tcp/addresses.hpp"

namespace tessera::tcp {
namespace {

using Texts = std::vector<std::string>;

Address address(std::string_view text) { return Address::parse(text).value(); }

Texts texts(const std::vector<Address>& addresses) {
  Texts result;
  result.reserve(addresses.size());
  for (const Address& each : addresses) result.push_back(each.text());
  return result;
}

std::vector<Interface> typical_host() {
  return {{"lo", address("127.0.0.1/8")},
          {"docker0", address("172.17.0.1/16")},
          {"eth0", address("10.1.0.5/24")},
          {"eth0", address("fd00::5/64")}};
}

// The values are the published ones for the key 00..0f and the messages 00..n-1.
TEST(KeyedHash, IsSipHash24) {
  const std::uint8_t key[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  EXPECT_EQ(plugin::keyed_hash(key, {}), 0x726fdb47dd0e0e31U);
  EXPECT_EQ(plugin::keyed_hash(key, {0x0706050403020100}), 0x93f5f5799a932462U);
}

TEST(Address, RefusesWhatIsNoSubnet) {
  for (const char* text : {"", "eth0", "10.0.0/8", "10.0.0.0/33", "10.0.0.0/", "10.0.0.0/8x", "fd00::/129"})
    EXPECT_FALSE(Address::parse(text)) << text;
}

TEST(Address, ASubnetHoldsOnlyItsOwnFamily) {
  EXPECT_TRUE(address("10.1.0.0/17").contains(address("10.1.127.9")));
  EXPECT_FALSE(address("10.1.0.0/17").contains(address("10.1.128.9")));
  EXPECT_FALSE(address("0.0.0.0/0").contains(address("fd00::1")));
}

TEST(Interfaces, ListsTakeNamesAndSubnets) {
  EXPECT_EQ(texts(allowed_addresses(typical_host(), "lo, 10.0.0.0/8", "")),
            (Texts{"127.0.0.1:0", "10.1.0.5:0"}));
  EXPECT_EQ(texts(allowed_addresses(typical_host(), "", "docker0,lo,fd00::/8")), Texts{"10.1.0.5:0"});
}

TEST(Candidates, AnotherHostIsTriedOnASharedSubnetFirstAndOnOurOwnAddressLast) {
  const Address theirs[] = {address("127.0.0.1"), address("172.17.0.1"), address("192.0.2.7"),
                            address("fd00::6"), address("10.1.0.6")};
  EXPECT_EQ(texts(candidates(theirs, typical_host(), false)),
            (Texts{"10.1.0.6:0", "[fd00::6]:0", "192.0.2.7:0", "172.17.0.1:0"}));
}

TEST(Candidates, TheSameHostIsTriedOnLoopbackFirst) {
  const Address theirs[] = {address("10.1.0.5"), address("127.0.0.1")};
  EXPECT_EQ(texts(candidates(theirs, typical_host(), true)), (Texts{"127.0.0.1:0", "10.1.0.5:0"}));
}

struct SocketPair {
  SocketPair() {
    int ends[2] = {-1, -1};
    EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    client = plugin::Descriptor{ends[0]};
    server = plugin::Descriptor{ends[1]};
  }

  plugin::Descriptor client;
  plugin::Descriptor server;
};

constexpr std::uint8_t secret[16] = {1};
constexpr std::uint8_t other_secret[16] = {2};
constexpr Credentials credentials{.protocol = 7, .secret = secret, .server = 3};

// What the server and then the client conclude. The server welcomes any client.
std::pair<HandshakeState, HandshakeState> shake_hands(const Credentials& of_client) {
  const SocketPair pair;
  ServerHandshake server;
  ClientHandshake client;
  EXPECT_TRUE(server.send_challenge(pair.server, credentials.protocol));
  const HandshakeState first = client.advance(pair.client, of_client, 5);
  const HandshakeState decision = server.read_greeting(pair.server, credentials);
  if (first != HandshakeState::pending) return {decision, first};
  EXPECT_EQ(server.client(), 5U);
  EXPECT_TRUE(server.send_welcome(pair.server, credentials));
  return {decision, client.advance(pair.client, of_client, 5)};
}

TEST(Handshake, SucceedsOnlyWithTheSameProtocolSecretAndServer) {
  using enum HandshakeState;
  EXPECT_EQ(shake_hands(credentials), std::pair(done, done));
  EXPECT_EQ(shake_hands({7, other_secret, 3}), std::pair(wrong_proof, wrong_proof));
  EXPECT_EQ(shake_hands({7, secret, 4}), std::pair(wrong_proof, wrong_proof));
  EXPECT_EQ(shake_hands({8, secret, 3}), std::pair(pending, other_protocol));
}

TEST(Handshake, AGreetingIsValidForOneChallengeOnly) {
  const SocketPair first;
  const SocketPair second;
  ServerHandshake earlier;
  ServerHandshake later;
  ASSERT_TRUE(earlier.send_challenge(first.server, credentials.protocol));
  ASSERT_TRUE(later.send_challenge(second.server, credentials.protocol));
  ClientHandshake{}.advance(first.client, credentials);
  EXPECT_EQ(later.read_greeting(first.server, credentials), HandshakeState::wrong_proof);
}

TEST(EventLoop, AWaitEndsForItsOwnDescriptorsAndDeadlineOnly) {
  using namespace std::chrono_literals;
  const SocketPair pair;
  ASSERT_TRUE(send_message(pair.client, 'x'));
  EventLoop loop;
  loop.wake_on(pair.server.get());
  loop.wake_on(pair.client.get());
  loop.wait();
  EXPECT_TRUE(loop.is_ready(pair.server.get()));
  EXPECT_FALSE(loop.is_ready(pair.client.get()));

  const Time deadline = Clock::now() + 20ms;
  loop.wake_at(deadline);
  loop.wake_at(deadline + 1h);
  loop.wait();
  EXPECT_GE(Clock::now(), deadline);
  EXPECT_FALSE(loop.is_ready(pair.server.get()));
}

TEST(EventLoop, AWatcherIsCalledUntilItIsRemoved) {
  struct Counter final : Watcher {
    bool on_ready() override { return ++calls > 0; }
    int calls = 0;
  } counter;
  const SocketPair pair;
  EventLoop loop;
  ASSERT_TRUE(loop.add(pair.server, counter));
  EXPECT_FALSE(loop.dispatch());
  ASSERT_TRUE(send_message(pair.client, 'x'));
  loop.wait();
  EXPECT_TRUE(loop.dispatch());
  loop.remove(pair.server);
  EXPECT_FALSE(loop.dispatch());
  EXPECT_EQ(counter.calls, 2);
}

}  // namespace
}  // namespace tessera::tcp

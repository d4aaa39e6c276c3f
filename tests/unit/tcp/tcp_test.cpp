#include <gtest/gtest.h>

#include <tessera/keyed_hash.hpp>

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

}  // namespace
}  // namespace tessera::tcp

#include "engine/dynamic/port_name.hpp"

#include <gtest/gtest.h>

#include <random>

namespace {

using tessera::PortName;

const PortName usual{
    .host = 0xabc, .number = 40000, .secret = {1, 2, 255}, .addresses = {"10.0.0.1", "fd00::1"}};

TEST(PortName, ComesBackAsItWasWrittenEvenWithBlanksBehindIt) {
  EXPECT_EQ(PortName::parse(usual.text()), usual);
  EXPECT_EQ(PortName::parse(usual.text() + "   \n"), usual);
}

TEST(PortName, LeavesOutTheAddressesThatDoNotFit) {
  PortName many = usual;
  many.addresses.resize(40, "fd00:1111:2222:3333:4444:5555:6666:7777");
  EXPECT_LE(many.text().size(), 255U);
  const PortName kept = PortName::parse(many.text()).value_or(PortName{});
  ASSERT_GT(kept.addresses.size(), 2U);
  EXPECT_EQ(kept.addresses.front(), "10.0.0.1");
}

TEST(PortName, HoldsOnlyNumericAddresses) {
  for (const char* address : {"example.org", "", "10.0.0", "-1"})
    EXPECT_FALSE(PortName::parse(usual.text() + "," + address)) << address;
}

TEST(PortName, ADamagedOneIsRefusedOrIsAnotherWholeName) {
  std::mt19937 random{1};
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = usual.text();
    text[random() % text.size()] = static_cast<char>(random());
    text.resize(text.size() - random() % 3 * (random() % text.size()) / 2);
    if (const std::optional<PortName> name = PortName::parse(text)) {
      EXPECT_EQ(PortName::parse(name->text()), name);
    }
  }
}

}  // namespace

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>
#include <set>
#include <tessera/serialise.hpp>
#include <vector>

namespace tessera::plugin {
namespace {

using namespace std::string_literals;

enum class Colour : std::uint8_t { red, green, blue };
constexpr Colour last_enumerator(Colour) { return Colour::blue; }

class Id {
 public:
  Id() = default;
  explicit Id(std::uint32_t number) : number_(number) {}
  bool operator==(const Id&) const = default;

 private:
  std::uint32_t number_ = 0;
};

struct Nothing {
  bool operator==(const Nothing&) const = default;
};

struct Padded {
  std::int8_t small = 0;
  std::int64_t large = 0;
  bool operator==(const Padded&) const = default;
};

struct Everything {
  bool flag = false;
  Colour colour = Colour::red;
  Id id;
  std::string text = "a default";
  std::uint16_t plain_array[2] = {};
  std::array<Padded, 2> array;
  std::vector<std::vector<std::int32_t>> lists;
  std::set<std::string> set;
  std::map<std::int16_t, std::pair<std::byte, bool>> map;
  std::optional<Padded> optional = Padded{};
  std::variant<Nothing, std::string, Padded> variant;
  bool operator==(const Everything&) const = default;
};

Everything random_value(std::mt19937_64& random) {
  const auto text = [&] { return std::string(random() % 4, static_cast<char>(random())); };
  const auto padded = [&] {
    return Padded{static_cast<std::int8_t>(random()), static_cast<std::int64_t>(random())};
  };
  Everything value;
  value.flag = random() % 2 == 0;
  value.colour = static_cast<Colour>(random() % 3);
  value.id = Id(random());
  value.text = text();
  value.plain_array[1] = random();
  value.array = {padded(), padded()};
  for (auto count = random() % 4; count > 0; --count) {
    value.lists.emplace_back(random() % 3, static_cast<std::int32_t>(random()));
    value.set.insert(text());
    value.map[static_cast<std::int16_t>(random())] = {static_cast<std::byte>(random()), random() % 2 == 0};
  }
  value.optional = random() % 2 == 0 ? std::optional(padded()) : std::nullopt;
  if (random() % 2 == 0) value.variant = text();
  if (random() % 3 == 0) value.variant = padded();
  return value;
}

TEST(Serialise, AValueComesBackButNotFromFewerOrMoreBytes) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const Everything value = random_value(random);
    const std::string bytes = serialise(value);
    ASSERT_TRUE(deserialise<Everything>(bytes) == value) << "seed " << seed;
    ASSERT_FALSE(deserialise<Everything>(bytes + '\0')) << "seed " << seed;
    for (std::size_t size = 0; size < bytes.size(); ++size)
      ASSERT_FALSE(deserialise<Everything>(bytes.substr(0, size))) << "seed " << seed << ", size " << size;
  }
}

TEST(Serialise, TheFormatIsLittleEndianAndHasNoPadding) {
  EXPECT_EQ(serialise(Padded{1, 0x0302}, "ab"s, std::optional(Colour::blue)),
            "\1\2\3\0\0\0\0\0\0\2\0\0\0ab\1\2"s);
}

TEST(Serialise, ValuesAreTakenOffTheFrontInTurn) {
  const std::string bytes = serialise(std::uint16_t{7}, "text"s);
  std::string_view rest = bytes;
  EXPECT_EQ(deserialise_front<std::uint16_t>(rest), 7);
  EXPECT_FALSE(deserialise_front<Padded>(rest));
  EXPECT_EQ(deserialise<std::string>(std::as_bytes(std::span(rest))), "text");
}

TEST(Serialise, ImpossibleChoicesCountsAndKeysAreRefused) {
  EXPECT_FALSE(deserialise<bool>("\2"s));
  EXPECT_FALSE(deserialise<Colour>("\3"s));
  EXPECT_FALSE((deserialise<std::variant<Nothing, Nothing>>("\2"s)));
  EXPECT_FALSE(deserialise<std::vector<std::uint64_t>>("\xff\xff\xff\xff"s));
  EXPECT_FALSE(deserialise<std::vector<Everything>>("\xff\xff\xff\xff"s));
  EXPECT_FALSE(deserialise<std::set<int>>(serialise(std::vector{5, 5})));
}

}  // namespace
}  // namespace tessera::plugin

#include <gtest/gtest.h>

#include <string>

#include "components/fs/lustre/layout.hpp"

namespace tessera::lustre {
namespace {

struct Part {
  std::uint32_t stripe_size;
  std::uint32_t pattern = 1;
  std::uint32_t flags = 0;
};

// By the offsets of Lustre's header, and not by the structs under test.
std::string composite_of(const std::vector<Part>& parts) {
  std::string bytes(32 + parts.size() * (48 + 32), '\0');
  const auto put = [&](std::size_t offset, auto value) { std::memcpy(&bytes[offset], &value, sizeof value); };
  put(0, 0x0BD60BD0U);
  put(14, static_cast<std::uint16_t>(parts.size()));
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const auto plain = static_cast<std::uint32_t>(32 + parts.size() * 48 + index * 32);
    put(32 + index * 48 + 4, parts[index].flags);
    put(32 + index * 48 + 24, plain);
    put(plain, 0x0BD30BD0U);
    put(plain + 4, parts[index].pattern);
    put(plain + 24, parts[index].stripe_size);
  }
  return bytes;
}

std::uint32_t stripe_size_in(std::string_view attribute) {
  return main_layout_in(attribute).value_or(PlainLayout{}).stripe_size;
}

TEST(LustreLayout, OfACompositeOneTheLastStripedPartCounts) {
  constexpr Part on_metadata_server{.stripe_size = 1 << 16, .pattern = 0x100};
  constexpr Part extension{.stripe_size = 1 << 17, .flags = 0x40};
  EXPECT_EQ(stripe_size_in(composite_of({on_metadata_server, {1 << 20}, {1 << 22}, extension})), 1U << 22);
  EXPECT_EQ(stripe_size_in(composite_of({{1 << 20}, {.stripe_size = 1 << 17, .flags = 0x80}})), 1U << 20);
  EXPECT_EQ(stripe_size_in(composite_of({on_metadata_server})), 0U);
}

TEST(LustreLayout, AnAttributeThatIsCutShortOrUnknownGivesNone) {
  const std::string whole = composite_of({{1 << 20}});
  for (std::size_t length = 0; length < whole.size(); ++length)
    EXPECT_FALSE(main_layout_in(std::string_view{whole}.substr(0, length))) << length;
  EXPECT_FALSE(main_layout_in(std::string(100, 'x')));
}

}  // namespace
}  // namespace tessera::lustre

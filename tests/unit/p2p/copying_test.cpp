#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <tessera/descriptor.hpp>
#include <tessera/shm/adaptive_copy.hpp>
#include <vector>

#include "core/shm/huge_pages.hpp"

namespace tessera {
namespace {

// Around each length at which a copy changes its way, and from and to every place in a line.
template <class Copy>
void expect_exact_copies(Copy copy) {
  constexpr std::size_t margin = 2 * plugin::cache_line;
  constexpr std::size_t longest = 256 * 1024;
  std::mt19937 random{1};
  std::vector<std::byte> source(longest + 2 * margin);
  std::ranges::generate(source, [&] { return static_cast<std::byte>(random() | 1); });

  for (const std::size_t middle : {64UL, 2048UL, 6144UL, 8192UL, 16384UL, 40000UL, longest}) {
    for (std::size_t shift = 0; shift < margin; ++shift) {
      const std::size_t bytes = middle + shift - plugin::cache_line;
      const std::size_t from = random() % margin;
      const std::size_t to = random() % margin;
      std::vector<std::byte> wanted(bytes + 2 * margin);
      std::vector<std::byte> copied = wanted;
      std::copy_n(&source[from], bytes, &wanted[to]);
      copy(&copied[to], &source[from], bytes);
      ASSERT_EQ(std::memcmp(copied.data(), wanted.data(), wanted.size()), 0)
          << bytes << " bytes from " << from << " to " << to;
    }
  }
}

TEST(Copying, MovesExactlyTheBytesThatAreAskedFor) { expect_exact_copies(plugin::copy_bytes); }

TEST(Copying, PastTheCachesMovesThemToo) { expect_exact_copies(plugin::copy_past_caches); }

TEST(Copying, LosesNothingToItsTrials) {
  plugin::AdaptiveCopy adaptive_copy;
  expect_exact_copies(
      [&](std::byte* to, const std::byte* from, std::size_t bytes) { adaptive_copy.copy(to, from, bytes); });
}

TEST(HugePages, AreAskedForAtAnAlignedAddressAndKeepTheData) {
  const std::size_t bytes = 2 * huge_page_bytes + 100;
  const plugin::Descriptor file{::memfd_create("test", 0)};
  ASSERT_EQ(::ftruncate(file.get(), static_cast<off_t>(bytes)), 0);
  std::byte* first = map_shared(file.get(), 0, bytes);
  std::byte* second = map_shared(file.get(), 0, bytes);
  ASSERT_TRUE(first != nullptr && second != nullptr);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(second) % huge_page_bytes, 0U);

  first[0] = first[huge_page_bytes] = first[bytes - 1] = std::byte{7};
  use_huge_pages(second, bytes);
  for (const std::size_t place : {std::size_t{0}, huge_page_bytes, bytes - 1})
    EXPECT_EQ(second[place], std::byte{7});
  EXPECT_EQ(second[1], std::byte{0});
  ::munmap(first, bytes);
  ::munmap(second, bytes);
}

}  // namespace
}  // namespace tessera

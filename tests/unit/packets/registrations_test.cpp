// The cache of registrations, on real memory and the kernel's userfaultfd.
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstring>
#include <functional>
#include <tessera/packets/registrations.hpp>

namespace tessera::plugin::packets {
namespace {

constexpr std::size_t size = 256 << 10;

// It only counts its regions.
class Card final : public Fabric {
 public:
  Limits limits() const override { return {256, 1, 1, 1, 1, true}; }
  Region register_memory(std::span<std::byte>, Permissions, Data&) override { return &++regions; }
  void deregister_memory(Region) override { --regions; }

  Data address() const override { return {}; }
  Link link_to(Data) override { return {}; }
  void send(Link, Data, Transfer&) override {}
  RemoteRegion open_region(Link, Data) override { return nullptr; }
  void close_region(RemoteRegion) override {}
  void put(Link, RemoteRegion, std::uint64_t, Data, Transfer&) override {}
  void get(Link, RemoteRegion, std::uint64_t, std::span<std::byte>, Transfer&) override {}
  bool progress() override { return false; }
  int prepare_to_sleep() override { return cannot_wake; }

  int regions = 0;
};

std::byte* map(std::size_t bytes, std::byte* place = nullptr, int flags = MAP_PRIVATE) {
  flags |= MAP_ANONYMOUS | (place != nullptr ? MAP_FIXED : 0);
  return static_cast<std::byte*>(mmap(place, bytes, PROT_READ | PROT_WRITE, flags, -1, 0));
}

class Cache : public testing::Test {
 protected:
  void SetUp() override {
    if (!MemoryWatch{}.works()) GTEST_SKIP() << "userfaultfd cannot watch memory here";
  }
  void TearDown() override { munmap(memory, 2 * size); }

  Registration cached(std::size_t offset = 0, std::size_t bytes = size) {
    return cache.cached({memory + offset, bytes});
  }

  Card card;
  Registrations cache{card};
  std::byte* memory = map(2 * size);
};

TEST_F(Cache, ABufferAndItsPartsAreRegisteredOnce) {
  const Registration first = cached();
  ASSERT_NE(first, nullptr);
  std::memset(memory, 1, size);
  EXPECT_EQ(cached(), first);
  EXPECT_EQ(cached(5001, 70'000), first);
  EXPECT_EQ(cache.made(), 1U);
  EXPECT_NE(cached(1), first);
}

TEST_F(Cache, NoWayOfReplacingPagesLeavesTheirRegistrationInUse) {
  std::byte* const middle = memory + size / 2;
  const std::function<void()> ways[] = {
      [&] { map(size, memory); },
      [&] { map(1, middle); },
      [&] { madvise(middle, 1, MADV_DONTNEED); },
      [&] { madvise(middle, 1, MADV_FREE); },
      [&] { mremap(map(size), size, size, MREMAP_MAYMOVE | MREMAP_FIXED, memory); },
      [&] {
        syscall(SYS_munmap, middle, 1);
        map(1, middle);
      },
      [&] {
        munmap(mremap(middle, 1, 1, MREMAP_MAYMOVE | MREMAP_FIXED, map(1)), 1);
        map(1, middle);
      }};
  for (const auto& replace : ways) {
    const Registration before = cached();
    ASSERT_NE(before, nullptr);
    replace();
    EXPECT_NE(cached(), before) << "way " << &replace - ways;
  }
}

TEST_F(Cache, ALossAmongVeryManyOthersIsNotMissed) {
  const Registration before = cached();
  madvise(memory, 1, MADV_DONTNEED);
  for (int loss = 0; loss < 1000; ++loss) madvise(memory + size, 1, MADV_DONTNEED);
  EXPECT_NE(cached(), before);
}

TEST_F(Cache, ALossByAnotherThreadIsSeenAsSoonAsTheNewPagesAre) {
  for (int round = 0; round < 200; ++round) {
    memory[0] = std::byte{1};
    const Registration before = cached();
    ASSERT_NE(before, nullptr);
    // The kernel reads, since the sanitizers would take a load for a race.
    const auto first_byte_is_new = [&] {
      unsigned char resident = 1;
      return mincore(memory, 1, &resident) == 0 && (resident & 1) == 0;
    };
    const std::jthread other{[&] { map(size, memory); }};
    while (!first_byte_is_new()) std::this_thread::yield();
    ASSERT_NE(cached(), before) << "round " << round;
  }
}

TEST_F(Cache, FreedMemoryIsReleasedWithoutAnotherTransfer) {
  cached();
  map(size, memory);
  while (card.regions > 0) cache.release_freed_memory();
  EXPECT_EQ(cache.made(), 1U);
}

TEST_F(Cache, TheProgramCanStillResizeItsMapping) {
  ASSERT_NE(cached(size / 2), nullptr);
  void* moved = mremap(memory, 2 * size, 2 * size, MREMAP_MAYMOVE | MREMAP_FIXED, map(2 * size));
  ASSERT_NE(moved, MAP_FAILED);
  memory = static_cast<std::byte*>(moved);
}

TEST_F(Cache, AChildMayFreeItsCopyWithoutWaitingForAnybody) {
  const Registration before = cached();
  const pid_t child = fork();
  if (child == 0) _exit(munmap(memory, size));
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(cached(), before);
}

TEST_F(Cache, AWatchThatHasEndedHoldsNobodyWhileAChildKeepsItsDescriptor) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  pid_t child = -1;
  {
    MemoryWatch watch;
    ASSERT_TRUE(watch.watch(AddressRange::pages_of(memory, size)));
    child = fork();
    if (child == 0) {
      pollfd told{ends[0], POLLIN, 0};
      _exit(poll(&told, 1, 10'000) == 1 ? 0 : 1);
    }
  }
  madvise(memory, size, MADV_DONTNEED);
  EXPECT_EQ(write(ends[1], "", 1), 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0) << "madvise waited until the child gave up";
  for (const int end : ends) close(end);
}

// A thread discards its stack as it ends, and the kernel may have merged that stack with a watched mapping.
TEST_F(Cache, AWatchEndsThoughItWatchesItsOwnThreadsStack) {
  // glibc keeps a thread's descriptor on its stack, and gives the last thread's stack to the next.
  pthread_t last{};
  std::thread{[&] { last = pthread_self(); }}.join();
  MemoryWatch watch;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the descriptor's address.
  EXPECT_TRUE(watch.watch(AddressRange::pages_of(reinterpret_cast<const void*>(last), 1)));
}

TEST_F(Cache, TheEndOfOneWatchLeavesAnotherAtWork) {
  const Registration before = cached();
  ASSERT_TRUE(MemoryWatch{}.works());
  madvise(memory, 1, MADV_DONTNEED);
  EXPECT_NE(cached(), before);
}

TEST_F(Cache, HoldsNoneOfTheProgramsDescriptorsOpen) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const Descriptor reading{ends[0]};
  ASSERT_NE(cached(), nullptr);
  close(ends[1]);
  pollfd ended{reading.get(), POLLIN, 0};
  EXPECT_EQ(poll(&ended, 1, 10'000), 1);
}

TEST_F(Cache, MemoryThatOthersCanTakeAwayIsRegisteredForEachUse) {
  map(size, memory, MAP_SHARED);
  EXPECT_EQ(cached(), nullptr);
  EXPECT_NE(cache.cached_or_new({memory, size}, {}), nullptr);
  EXPECT_EQ(card.regions, 0);
}

TEST_F(Cache, HalfOfTheLimitOnLockedMemoryIsLeftToOthers) {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  const rlimit small{3 * size, limit.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_MEMLOCK, &small), 0);
  Registrations limited{card};
  setrlimit(RLIMIT_MEMLOCK, &limit);

  EXPECT_NE(limited.cached({memory, size}), nullptr);
  const Registration in_use = limited.cached({memory + size, size});
  EXPECT_NE(in_use, nullptr);
  EXPECT_EQ(card.regions, 1);
  EXPECT_EQ(limited.cached_or_new({memory, size}, {}), nullptr);
  EXPECT_NE(limited.at_any_cost({memory, size}, {}), nullptr);
}

}  // namespace
}  // namespace tessera::plugin::packets

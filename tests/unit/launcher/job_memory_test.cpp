#include "core/shm/job_memory.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <tessera/abi.h>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>

#include "core/shm/arena.hpp"

namespace tessera {
namespace {

// As small as under a limit on file sizes.
class SmallArena : public testing::Test {
 protected:
  static constexpr std::size_t capacity = 4 << 20;

  static Descriptor make_memfd() {
    Descriptor memfd(::memfd_create("test", MFD_CLOEXEC));
    EXPECT_EQ(::ftruncate(memfd.get(), capacity), 0);
    return memfd;
  }

  long bytes_backed() const {
    struct stat status {};
    ::fstat(memfd.get(), &status);
    return status.st_blocks * 512;
  }

  Descriptor memfd = make_memfd();
  Arena mine{memfd.get(), 0};
  Arena theirs{memfd.get(), 0};
  std::uint64_t key = 0;
  void* start = nullptr;
  void* attached = nullptr;
};

TEST_F(SmallArena, ANameLeadsToOneRegionOfOneSizeInEachRound) {
  *static_cast<int*>(mine.named_region("rings", 5000)) = 7;
  EXPECT_EQ(*static_cast<int*>(theirs.named_region("rings", 5000)), 7);
  EXPECT_EQ(*static_cast<int*>(theirs.named_region("other", 5000)), 0);
  EXPECT_EQ(*static_cast<int*>(Arena(memfd.get(), 0, 1).named_region("rings", 5000)), 0);
  EXPECT_EQ(mine.named_region("rings", 5000), mine.named_region("rings", 5000));
  EXPECT_EQ(theirs.named_region("rings", 6000), nullptr);
}

TEST_F(SmallArena, NamesDoNotRunOutAfterManyRounds) {
  constexpr std::uint32_t rounds = 2100;
  ASSERT_EQ(::ftruncate(memfd.get(), off_t{2} * rounds * ::getpagesize()), 0);
  for (std::uint32_t round = 0; round < rounds; ++round) {
    Arena arena(memfd.get(), 0, round);
    auto* region = static_cast<std::uint32_t*>(arena.named_region("rings", 4));
    ASSERT_NE(region, nullptr) << round;
    *region = round;
  }
  for (const std::uint32_t round : {1U, 1023U, rounds - 1})
    EXPECT_EQ(*static_cast<std::uint32_t*>(Arena(memfd.get(), 0, round).named_region("rings", 4)), round);
}

TEST_F(SmallArena, ARegionCostsNothingUntilItIsBacked) {
  void* region = mine.named_region("rings", capacity / 2);
  const long before = bytes_backed();
  EXPECT_LT(before, capacity / 8);
  EXPECT_EQ(mine.back_with_memory(region, capacity / 4), MPI_SUCCESS);
  EXPECT_EQ(bytes_backed() - before, capacity / 4);
}

TEST_F(SmallArena, ASegmentLastsUntilItsLastUserDetaches) {
  ASSERT_EQ(mine.create_segment(1 << 20, &key, &start), MPI_SUCCESS);
  *static_cast<int*>(start) = 7;
  ASSERT_EQ(theirs.attach_segment(key, 1 << 20, &attached), MPI_SUCCESS);
  mine.detach_segment(key, 1 << 20, start);
  EXPECT_EQ(*static_cast<int*>(attached), 7);
  theirs.detach_segment(key, 1 << 20, attached);
  EXPECT_LT(bytes_backed(), 1 << 19);
}

TEST_F(SmallArena, AStaleKeyDoesNotReachTheSegmentThatTookItsPlace) {
  ASSERT_EQ(mine.create_segment(100, &key, &start), MPI_SUCCESS);
  const std::uint64_t stale = key;
  mine.detach_segment(key, 100, start);
  ASSERT_EQ(mine.create_segment(100, &key, &start), MPI_SUCCESS);
  EXPECT_EQ(theirs.attach_segment(stale, 100, &attached), MPI_ERR_ARG);
  EXPECT_EQ(theirs.attach_segment(key, 101, &attached), MPI_ERR_ARG);
  EXPECT_EQ(theirs.attach_segment(~std::uint64_t{0}, 100, &attached), MPI_ERR_ARG);
}

TEST_F(SmallArena, AskingForTooMuchIsAnError) {
  for (const std::size_t bytes : {capacity, std::size_t{1} << 45, ~std::size_t{0}}) {
    EXPECT_EQ(mine.create_segment(bytes, &key, &start), MPI_ERR_NO_MEM);
    EXPECT_EQ(mine.named_region(std::to_string(bytes), bytes), nullptr);
  }
  EXPECT_EQ(mine.create_segment(capacity / 2, &key, &start), MPI_SUCCESS);
}

TEST_F(SmallArena, AFileThatTookOverItsDescriptorIsLeftAlone) {
  ASSERT_GE(::dup2(make_memfd().get(), memfd.get()), 0);
  EXPECT_EQ(mine.create_segment(100, &key, &start), MPI_ERR_NO_MEM);
  EXPECT_EQ(bytes_backed(), 0);
}

bool churn_segments(Arena& arena, char mark) {
  std::mt19937 random(mark);
  for (int round = 0; round < 1000; ++round) {
    const std::size_t bytes = 1 + random() % 40000;
    std::uint64_t key = 0;
    void* start = nullptr;
    if (arena.create_segment(bytes, &key, &start) != MPI_SUCCESS) return false;
    const std::string_view data(static_cast<char*>(start), bytes);
    if (data != std::string(bytes, 0)) return false;
    std::memset(start, mark, bytes);
    ++atomic(*static_cast<int*>(arena.named_region(std::to_string(round / 100), sizeof(int))));
    if (data != std::string(bytes, mark)) return false;
    arena.detach_segment(key, bytes, start);
  }
  return true;
}

TEST_F(SmallArena, RacingProcessesReuseItsSpaceAndNeverShareASegment) {
  for (char mark = 1; mark <= 4; ++mark)
    if (::fork() == 0) ::_exit(churn_segments(mine, mark) ? 0 : 1);
  for (int child = 0; child < 4; ++child) {
    int wait_status = -1;
    ::wait(&wait_status);
    EXPECT_EQ(wait_status, 0);
  }
  for (int name = 0; name < 10; ++name)
    EXPECT_EQ(*static_cast<int*>(mine.named_region(std::to_string(name), sizeof(int))), 400);
}

JobMemory job_of_two(int cpus, int quota) {
  const tessera_rank_entry entries[2] = {};
  return JobMemory::create({.entries = entries, .usable_cpus = cpus, .cpu_quota = quota});
}

TEST(Oversubscription, FollowsTheQuotaAndTheUnionOfTheRanksOwnMasks) {
  EXPECT_TRUE(job_of_two(1, 0).looks_oversubscribed());
  EXPECT_TRUE(job_of_two(8, 1).looks_oversubscribed());
  const JobMemory job = job_of_two(8, 0);
  job.add_mask({70});
  EXPECT_FALSE(job.looks_oversubscribed());
  job.add_mask({70});
  EXPECT_TRUE(job.settle_oversubscription());
}

TEST(Oversubscription, OnceSettledItStays) {
  const JobMemory job = job_of_two(8, 0);
  EXPECT_FALSE(job.settle_oversubscription());
  job.add_mask({0});
  job.add_mask({0});
  EXPECT_FALSE(job.settle_oversubscription());
}

class Cgroups : public testing::Test {
 protected:
  ~Cgroups() override { std::filesystem::remove_all(root); }

  void write(const std::string& path, const char* text) const {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::FILE* file = std::fopen((root + path).c_str(), "w");
    ASSERT_NE(file, nullptr);
    std::fputs(text, file);
    std::fclose(file);
  }

  std::string root = testing::TempDir() + "tessera-cgroups-" + std::to_string(::getpid());
};

TEST_F(Cgroups, TheTightestQuotaAmongTheAncestorsCounts) {
  EXPECT_EQ(cgroup_cpu_quota(root), 0);
  write("/proc/self/cgroup", "0::/pod/task\n");
  write("/sys/fs/cgroup/pod/task/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root), 0);
  write("/sys/fs/cgroup/cpu.max", "800000 100000\n");
  write("/sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root), 2);
}

TEST_F(Cgroups, AVersionOneContainerSeesItsQuotaAtTheMountPoint) {
  write("/proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n");
  write("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cgroup_cpu_quota(root), 0);
  write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cgroup_cpu_quota(root), 1);
}

TEST_F(Cgroups, AMemoryLimitCountsButCachedFilesDoNot) {
  write("/proc/meminfo", "MemAvailable:  100 kB\nSwapFree:  0 kB\n");
  EXPECT_EQ(available_memory(root), 102400U);
  write("/proc/self/cgroup", "0::/\n");
  write("/sys/fs/cgroup/memory.max", "9000\n");
  write("/sys/fs/cgroup/memory.stat", "anon 1000\nfile 7000\nshmem 500\n");
  EXPECT_EQ(available_memory(root), 7500U);
}

}  // namespace
}  // namespace tessera

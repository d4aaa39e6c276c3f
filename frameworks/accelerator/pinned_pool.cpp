#include "frameworks/accelerator/pinned_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/mca/parameters.hpp"

namespace tessera::accelerator {
namespace {

const Param<Bytes> pinned_limit{
    "mpi_device_pinned_limit", 256_MiB,
    "The most host memory that a rank keeps pinned for copies to and from devices"};

constexpr std::size_t smallest_block = 64_KiB;

class PinnedPool {
 public:
  HostBlock take(const Memory& device, std::size_t wanted) {
    const std::size_t bytes = std::bit_ceil(std::max(wanted, smallest_block));
    const std::lock_guard guard{mutex_};
    std::vector<std::byte*>& idle = idle_[bytes];
    if (idle.empty() && !add_block(device, bytes)) return take_pageable(wanted);
    HostBlock block{idle.back(), {bytes, true}};
    idle.pop_back();
    return block;
  }

  void give_back(std::byte* start, std::size_t bytes) {
    const std::lock_guard guard{mutex_};
    idle_[bytes].push_back(start);
  }

 private:
  bool add_block(const Memory& device, std::size_t bytes) {
    if (driver().pin == nullptr || bytes >= refused_ || !make_room(device, bytes)) return false;
    // With room for every block, giving one back cannot throw.
    idle_[bytes].reserve(pinned_ / bytes + 1);
    HostBlock block = take_pageable(bytes);
    // After a fork, an older kernel would move the pages that the rank writes to away from the device.
    ::madvise(block.get(), bytes, MADV_DONTFORK);
    if (const char* failure = driver().pin(device.queue, block.get(), bytes)) {
      explain_once(fmt::format("some copies go through pageable memory, since {}", failure));
      refused_ = bytes;
      return false;
    }
    idle_[bytes].push_back(block.release());
    pinned_ += bytes;
    return true;
  }

  bool make_room(const Memory& device, std::size_t bytes) {
    if (bytes > pinned_limit) return false;
    for (auto& [size, idle] : idle_) {
      for (; !idle.empty() && pinned_ + bytes > pinned_limit; idle.pop_back()) {
        // If the driver still knew the address, it would take the next memory there for pinned.
        if (driver().unpin(device.queue, idle.back()) != nullptr) return false;
        ::munmap(idle.back(), size);
        pinned_ -= size;
      }
    }
    return pinned_ + bytes <= pinned_limit;
  }

  std::mutex mutex_;
  std::map<std::size_t, std::vector<std::byte*>> idle_;  // By size, which is a power of two.
  std::size_t pinned_ = 0;
  std::size_t refused_ = SIZE_MAX;  // The smallest size that the driver would not pin.
};

PinnedPool& pool() {
  static Immortal<PinnedPool> instance;
  return *instance;
}

}  // namespace

void ReturnBlock::operator()(std::byte* start) const {
  if (is_pinned) return pool().give_back(start, bytes);
  ::munmap(start, bytes);
}

HostBlock take_pinned(const Memory& device, std::size_t bytes) { return pool().take(device, bytes); }

HostBlock take_pageable(std::size_t bytes) {
  void* start =
      ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    fail(MPI_ERR_NO_MEM, "there is no host memory for a copy of {} bytes of a device's", bytes);
  return {static_cast<std::byte*>(start), {bytes, false}};
}

}  // namespace tessera::accelerator

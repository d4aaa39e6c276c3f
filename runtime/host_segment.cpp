#include "runtime/host_segment.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <climits>
#include <thread>

#include "core/base/error.hpp"
#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

// All its atomics are sequentially consistent.
struct HostState {
  std::atomic<std::uint32_t> arrivals;
  std::atomic<std::uint32_t> barriers_passed;
  std::atomic<std::uint64_t> newest_segment;
  std::atomic<std::uint32_t> disconnects;
};

HostState& host_state() {
  void* region = member().arena.named_region("pmi_host_state", sizeof(HostState));
  if (!region) fail(MPI_ERR_NO_MEM, "no shared memory is left");
  return *static_cast<HostState*>(region);
}

}  // namespace

void host_barrier() {
  HostState& shared = host_state();
  const std::uint32_t passed = shared.barriers_passed;
  if (++shared.arrivals == host_ranks().size()) {
    shared.arrivals = 0;
    ++shared.barriers_passed;
    ::syscall(SYS_futex, &shared.barriers_passed, FUTEX_WAKE, INT_MAX);
  }
  const timespec patience{.tv_sec = 1, .tv_nsec = 0};
  while (shared.barriers_passed == passed)
    if (::syscall(SYS_futex, &shared.barriers_passed, FUTEX_WAIT, passed, &patience) != 0 && errno != EAGAIN)
      end_if_abandoned();
}

void await_neighbours_disconnect() {
  constexpr std::chrono::seconds patience{2};
  std::atomic<std::uint32_t>& disconnects = host_state().disconnects;
  const auto limit = std::chrono::steady_clock::now() + patience;
  for (++disconnects; disconnects < host_ranks().size() && std::chrono::steady_clock::now() < limit;)
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
}

HostSegment::HostSegment(std::size_t bytes) : bytes_(bytes) {
  const auto require = [&](int outcome) {
    if (outcome != MPI_SUCCESS) fail(outcome, "cannot get {} bytes of shared memory", bytes);
  };
  if (member().local_rank == 0) {
    require(member().arena.create_segment(bytes, &key_, &start_));
    host_state().newest_segment = key_;
  }
  host_barrier();
  key_ = host_state().newest_segment;
  if (!start_) require(member().arena.attach_segment(key_, bytes, &start_));
}

HostSegment::~HostSegment() {
  if (start_) member().arena.detach_segment(key_, bytes_, start_);
}

}  // namespace tessera::runtime

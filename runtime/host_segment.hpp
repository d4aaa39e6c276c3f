// Collective operations of one host's ranks, in shared memory. They throw an Error if shared memory is short.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace tessera::runtime {

void host_barrier();

// Call it after disconnecting from the launcher. Waits a short while for the host's other ranks to
// disconnect.
void await_neighbours_disconnect();

// Zeroed memory that all ranks of the host map. A host_barrier must follow before any of them drops it or
// makes another.
class HostSegment {
 public:
  explicit HostSegment(std::size_t bytes);
  HostSegment(HostSegment&& other) noexcept
      : key_(other.key_), start_(other.release()), bytes_(other.bytes_) {}
  ~HostSegment();

  char* data() const { return static_cast<char*>(start_); }
  std::size_t size() const { return bytes_; }
  void* release() { return std::exchange(start_, nullptr); }  // It then stays until the process exits.

 private:
  std::uint64_t key_ = 0;
  void* start_ = nullptr;
  std::size_t bytes_;
};

}  // namespace tessera::runtime

// Memory that is allocated like the heap's, and that the job's other processes on this host can map.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>

namespace tessera::runtime {

// Where some of that memory lies. It means the same to every process on the host.
struct HeapPlace {
  explicit operator bool() const { return segment != 0; }

  std::uint64_t segment = 0;
  std::uint64_t offset = 0;
};

// These two need all locks. `allocate_shared` returns null if shared memory is short, and `free_shared` false
// for a pointer that is not from `allocate_shared`.
void* allocate_shared(std::size_t bytes, std::size_t alignment) noexcept;
bool free_shared(void* start) noexcept;

// Empty unless all these bytes lie in one segment of this process's heap.
HeapPlace place_in_heap(const void* start, std::size_t bytes) noexcept;

// Keeps the segments of other processes' heaps mapped that were used lately.
class HeapMappings {
 public:
  // The memory stays mapped for as long as the pointer lives. It is null if the memory cannot be mapped.
  std::shared_ptr<std::byte> map(HeapPlace place);

 private:
  struct Entry {
    std::shared_ptr<std::byte> start;
    std::uint64_t last_use;
  };

  std::unordered_map<std::uint64_t, Entry> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace tessera::runtime

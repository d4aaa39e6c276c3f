#include "runtime/shared_heap.hpp"

#include <sys/mman.h>
#include <tessera/abi.h>

#include <algorithm>
#include <map>
#include <memory_resource>

#include "core/base/immortal.hpp"
#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

constexpr std::size_t line = 64;

// A segment for each allocation. Its start is aligned to a page.
class Segments final : public std::pmr::memory_resource {
 public:
  HeapPlace place_of(const void* start, std::size_t bytes) const {
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    auto found = by_address_.upper_bound(address);
    if (found == by_address_.begin()) return {};
    const auto& [first, segment] = *--found;
    return address + bytes <= first + segment.bytes ? HeapPlace{segment.key, address - first} : HeapPlace{};
  }

 private:
  struct Segment {
    std::uint64_t key;
    std::size_t bytes;
  };

  void* do_allocate(std::size_t bytes, std::size_t) override {
    std::uint64_t key = 0;
    void* start = nullptr;
    if (member().arena.create_segment(bytes, &key, &start, Arena::Backing::on_first_touch) != MPI_SUCCESS)
      throw std::bad_alloc();
    by_address_[reinterpret_cast<std::uintptr_t>(start)] = {key, bytes};
    return start;
  }

  // Others may keep the segment mapped for long, so its memory is freed here.
  void do_deallocate(void* start, std::size_t, std::size_t) override {
    const Segment segment = by_address_.extract(reinterpret_cast<std::uintptr_t>(start)).mapped();
    ::madvise(start, segment.bytes, MADV_REMOVE);
    member().arena.detach_segment(segment.key, segment.bytes, start);
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::map<std::uintptr_t, Segment> by_address_;
};

struct Heap {
  struct Block {
    void* start;
    std::size_t bytes;
  };

  Segments segments;
  // Short blocks share segments, and are kept for reuse, since making a segment takes system calls.
  std::pmr::unsynchronized_pool_resource pools{{.largest_required_pool_block = std::size_t{1} << 20},
                                               &segments};
  std::unordered_map<void*, Block> blocks;  // By the pointer that was handed out.
};

constinit Heap* heap = nullptr;

}  // namespace

void* allocate_shared(std::size_t bytes, std::size_t alignment) noexcept try {
  static Immortal<Heap> instance;
  heap = &*instance;
  // Blocks of whole lines all begin on a line.
  std::size_t room = (std::max(bytes, line) + line - 1) / line * line;
  if (bytes > PTRDIFF_MAX / 2 || alignment > PTRDIFF_MAX / 2) return nullptr;
  if (alignment > line) room += alignment;
  const Heap::Block block{heap->pools.allocate(room, line), room};
  void* start = block.start;
  std::align(alignment, bytes, start, room);
  heap->blocks.emplace(start, block);
  return start;
} catch (const std::bad_alloc&) {
  return nullptr;
}

bool free_shared(void* start) noexcept {
  if (heap == nullptr) return false;
  const auto node = heap->blocks.extract(start);
  if (node) heap->pools.deallocate(node.mapped().start, node.mapped().bytes, line);
  return !node.empty();
}

HeapPlace place_in_heap(const void* start, std::size_t bytes) noexcept {
  return heap != nullptr ? heap->segments.place_of(start, bytes) : HeapPlace{};
}

std::shared_ptr<std::byte> HeapMappings::map(HeapPlace place) {
  auto found = entries_.find(place.segment);
  if (found == entries_.end()) {
    const std::size_t most_entries = 64 + 4 * host_ranks().size();
    const auto last_use = [](const auto& entry) { return entry.second.last_use; };
    if (entries_.size() >= most_entries) entries_.erase(std::ranges::min_element(entries_, {}, last_use));

    const std::uint64_t key = place.segment;
    const std::size_t bytes = member().arena.size_of_segment(key);
    void* start = nullptr;
    if (bytes == 0 || member().arena.attach_segment(key, bytes, &start) != MPI_SUCCESS) return nullptr;
    ::madvise(start, bytes, MADV_DONTDUMP);  // It is another process's data.
    const auto detach = [key, bytes](std::byte* mapped) {
      member().arena.detach_segment(key, bytes, mapped);
    };
    found = entries_.emplace(key, Entry{{static_cast<std::byte*>(start), detach}, 0}).first;
  }
  found->second.last_use = ++uses_;
  return {found->second.start, found->second.start.get() + place.offset};
}

}  // namespace tessera::runtime

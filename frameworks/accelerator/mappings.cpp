#include "frameworks/accelerator/mappings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "core/base/immortal.hpp"
#include "core/mca/parameters.hpp"

namespace tessera::accelerator {
namespace {

const Param<bool> uses_ipc{"mpi_device_ipc", true,
                           "Copy long messages straight between the device memory of one host's ranks"};
const Param<Bytes> mapped_limit{"mpi_device_mapped_limit", 1_GiB,
                                "How much of other ranks' device memory a rank keeps mapped, besides the "
                                "allocation that it has used last. With 0, none stays mapped"};

constexpr std::size_t most_mappings = 128;

struct Mapping {
  bool overlaps(const SharedAllocation& other) const {
    return allocation.start < other.start + other.bytes && other.start < allocation.start + allocation.bytes;
  }

  tessera_process owner;
  SharedAllocation allocation;
  void* queue;
  std::shared_ptr<std::byte> start;  // Null if the driver has refused, which is not worth asking again.
};

struct Mappings {
  std::mutex mutex;
  std::list<Mapping> recent;  // The latest is first.
};

Mappings& mappings() {
  static Immortal<Mappings> instance;
  return *instance;
}

std::shared_ptr<std::byte> open(const SharedAllocation& allocation, void* queue) {
  void* start = nullptr;
  if (const char* failure = driver().map(queue, &allocation.handle, &start)) {
    explain_once(fmt::format("some messages within a host pass through host memory, since {}", failure));
    return nullptr;
  }
  return {static_cast<std::byte*>(start), [queue](std::byte* mapped) { driver().unmap(queue, mapped); }};
}

void make_room(std::list<Mapping>& recent) {
  std::size_t bytes = 0;
  std::size_t count = 0;
  recent.remove_if([&](const Mapping& mapping) {
    if (mapping.start) bytes += mapping.allocation.bytes;
    return bytes > mapped_limit || ++count >= most_mappings;
  });
}

}  // namespace

std::optional<SharedAllocation> share(const Memory& memory) {
  if (!uses_ipc || driver().share == nullptr) return std::nullopt;
  if (memory.is_shareable == 0) {
    explain_once("some messages within a host pass through host memory, since their memory has no IPC");
    return std::nullopt;
  }
  SharedAllocation shared{{}, memory.id, reinterpret_cast<std::uintptr_t>(memory.start), memory.bytes};
  const char* failure = driver().share(&memory, &shared.handle);
  if (failure == nullptr) return shared;
  explain_once(fmt::format("some messages within a host pass through host memory, since {}", failure));
  return std::nullopt;
}

std::shared_ptr<std::byte> map(tessera_process owner, const SharedAllocation& allocation,
                               const Memory& near) {
  if (!uses_ipc || driver().map == nullptr) return nullptr;
  if (mapped_limit == 0) return open(allocation, near.queue);
  const std::lock_guard guard{mappings().mutex};
  std::list<Mapping>& recent = mappings().recent;
  const auto known = std::ranges::find_if(recent, [&](const Mapping& mapping) {
    return mapping.owner == owner && mapping.allocation.id == allocation.id && mapping.queue == near.queue;
  });
  if (known != recent.end()) {
    recent.splice(recent.begin(), recent, known);
  } else {
    // The owner has freed its earlier allocations at these addresses. The driver maps the new one only once
    // their mappings are closed.
    recent.remove_if([&](const Mapping& mapping) {
      return mapping.owner == owner && mapping.allocation.id != allocation.id && mapping.overlaps(allocation);
    });
    make_room(recent);
    recent.push_front({owner, allocation, near.queue, open(allocation, near.queue)});
  }
  return recent.front().start;
}

void unmap_all_of(tessera_process owner) {
  const std::lock_guard guard{mappings().mutex};
  mappings().recent.remove_if([&](const Mapping& mapping) { return mapping.owner == owner; });
}

void unmap_all() {
  const std::lock_guard guard{mappings().mutex};
  mappings().recent.clear();
}

}  // namespace tessera::accelerator

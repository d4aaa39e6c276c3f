// Allocations and their IPC. The addresses that programs get are in a range that nothing may touch. The bytes
// are in a file, in which no place is used twice, so a stale mapping shows zeros.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <tessera/descriptor.hpp>

#include "driver.hpp"

// NOLINTBEGIN(readability-identifier-naming,performance-no-int-to-ptr): these are the driver's names and
// types.
namespace tessera::cuda {
namespace {

using Kind = Allocation::Kind;

constexpr std::size_t range_bytes = std::size_t{16} << 30;
constexpr std::size_t alignment = 512;
constexpr std::size_t largest_page = 65536;

struct Handle {
  int pid;
  int file;
  std::size_t offset;
  std::size_t bytes;
  Address address;
  unsigned long long id;
};

std::size_t rounded(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

Address range_start() {
  static void* const start =
      mmap(nullptr, range_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return reinterpret_cast<Address>(start);
}

int own_file() {
  static const int file = memfd_create("device", MFD_CLOEXEC);
  return file;
}

Address lowest_free(std::size_t bytes) {
  Address next = range_start();
  const auto& allocations = driver().allocations;
  for (auto taken = allocations.lower_bound(next); taken != allocations.end() && taken->first < next + bytes;
       ++taken)
    next = taken->first + rounded(taken->second.bytes, alignment);
  return next;
}

std::byte* map(int file, std::size_t offset, std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     file >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file, static_cast<off_t>(offset));
  if (start == MAP_FAILED) misused("it cannot map its memory");
  return static_cast<std::byte*>(start);
}

Result allocate(const char* name, Kind kind, Address* address, std::size_t bytes) {
  return call(name, Needs::context, [&] {
    static std::size_t file_bytes = 0;
    if (bytes == 0) return result::invalid_value;
    if (bytes > range_bytes / 2) return result::out_of_memory;
    Allocation allocation{kind, bytes, nullptr, current_context(), ++driver().ids};
    if (kind == Kind::managed || kind == Kind::pinned) {
      allocation.backing = map(-1, 0, bytes);
      *address = reinterpret_cast<Address>(allocation.backing);
    } else {
      allocation.offset = std::exchange(file_bytes, file_bytes + rounded(bytes, largest_page));
      if (ftruncate(own_file(), static_cast<off_t>(file_bytes)) != 0) return result::out_of_memory;
      allocation.backing = map(own_file(), allocation.offset, bytes);
      *address = lowest_free(bytes);
    }
    driver().allocations.emplace(*address, allocation);
    return result::success;
  });
}

// Registered memory has no backing of its own.
void release(const Allocation& allocation) {
  if (allocation.backing != nullptr) munmap(allocation.backing, allocation.bytes);
  if (allocation.kind == Kind::device || allocation.kind == Kind::pooled)
    fallocate(own_file(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(allocation.offset),
              static_cast<off_t>(rounded(allocation.bytes, largest_page)));
}

Result free_at(const char* name, Address address, std::initializer_list<Kind> kinds) {
  return call(name, Needs::context, [&] {
    const auto found = driver().allocations.find(address);
    if (found == driver().allocations.end() || std::ranges::count(kinds, found->second.kind) == 0)
      return result::invalid_value;
    if (--found->second.openings > 0) return result::success;
    release(found->second);
    driver().allocations.erase(found);
    return result::success;
  });
}

template <class Value>
void put(void* place, Value value) {
  *static_cast<Value*>(place) = value;
}

Result answer(int wanted, void* place, Address start, const Allocation& found) {
  switch (wanted) {
    case attribute::context:
      put(place, found.kind == Kind::pooled ? nullptr : found.context);
      break;
    case attribute::memory_type:
      put(place, found.kind == Kind::pinned ? memory_type::host : memory_type::device);
      break;
    case attribute::buffer_id:
      put(place, found.id);
      break;
    case attribute::is_managed:
      put(place, found.kind == Kind::managed);
      break;
    case attribute::device_ordinal:
      put(place, found.context->device);
      break;
    case attribute::is_legacy_ipc_capable:
      put(place, found.kind == Kind::device);
      break;
    case attribute::range_start:
      put(place, start);
      break;
    case attribute::range_size:
      put(place, found.bytes);
      break;
    default:
      return result::invalid_value;
  }
  return result::success;
}

std::size_t sum_of(Kind kind, std::size_t (*measure)(const Allocation&)) {
  const std::lock_guard guard{driver().mutex};
  std::size_t sum = 0;
  for (const auto& [start, allocation] : driver().allocations)
    if (allocation.kind == kind) sum += measure(allocation);
  return sum;
}

}  // namespace

std::pair<const Address, Allocation>* allocation_at(Address address) {
  auto found = driver().allocations.upper_bound(address);
  if (found == driver().allocations.begin()) return nullptr;
  --found;
  return address - found->first < found->second.bytes ? &*found : nullptr;
}

std::byte* backing_of(Address address, std::size_t bytes) {
  const auto* found = allocation_at(address);
  if (found == nullptr)
    return address - range_start() < range_bytes ? nullptr : reinterpret_cast<std::byte*>(address);
  const auto& [start, allocation] = *found;
  if (address - start + bytes > allocation.bytes) return nullptr;
  return allocation.backing != nullptr ? allocation.backing + (address - start)
                                       : reinterpret_cast<std::byte*>(address);
}

void drop_all_of(Context context) {
  std::erase_if(driver().allocations, [&](const auto& entry) {
    if (entry.second.context == context) release(entry.second);
    return entry.second.context == context;
  });
}

STAND_IN cuMemAlloc_v2(Address* address, std::size_t bytes) {
  return allocate(__func__, Kind::device, address, bytes);
}

STAND_IN cuMemAllocManaged(Address* address, std::size_t bytes, unsigned) {
  return allocate(__func__, Kind::managed, address, bytes);
}

STAND_IN cuMemAllocAsync(Address* address, std::size_t bytes, Stream) {
  return allocate(__func__, Kind::pooled, address, bytes);
}

STAND_IN cuMemHostAlloc(Address* address, std::size_t bytes, unsigned) {
  return allocate(__func__, Kind::pinned, address, bytes);
}

STAND_IN cuMemFree_v2(Address address) {
  return free_at(__func__, address, {Kind::device, Kind::managed, Kind::pooled});
}
STAND_IN cuMemFreeAsync(Address address, Stream) { return free_at(__func__, address, {Kind::pooled}); }
STAND_IN cuMemFreeHost(Address address) { return free_at(__func__, address, {Kind::pinned}); }
STAND_IN cuMemHostUnregister(Address address) {
  const Result outcome = free_at(__func__, address, {Kind::pinned});
  return outcome == result::invalid_value ? result::not_registered : outcome;
}
STAND_IN cuIpcCloseMemHandle(Address address) { return free_at(__func__, address, {Kind::mapped}); }

STAND_IN cuMemHostRegister_v2(Address start, std::size_t bytes, unsigned) {
  return call(__func__, Needs::context, [&] {
    if (allocation_at(start) != nullptr || allocation_at(start + bytes - 1) != nullptr)
      return result::already_registered;
    driver().allocations.emplace(start,
                                 Allocation{Kind::pinned, bytes, nullptr, current_context(), ++driver().ids});
    return result::success;
  });
}

// For plain memory it writes nothing.
STAND_IN cuPointerGetAttributes(unsigned count, const int* attributes, void** values, Address address) {
  return call(__func__, Needs::start, [&] {
    Result outcome = result::success;
    if (const auto* found = allocation_at(address))
      for (unsigned index = 0; index < count; ++index)
        outcome = std::max(outcome, answer(attributes[index], values[index], found->first, found->second));
    return outcome;
  });
}

STAND_IN cuIpcGetMemHandle(IpcHandle* result, Address address) {
  return call(__func__, Needs::context, [&] {
    const auto found = driver().allocations.find(address);
    if (found == driver().allocations.end() || found->second.kind != Kind::device)
      return result::invalid_value;
    const Handle handle{getpid(), own_file(),      found->second.offset, found->second.bytes,
                        address,  found->second.id};
    std::memcpy(result, &handle, sizeof handle);
    return result::success;
  });
}

STAND_IN cuIpcOpenMemHandle_v2(Address* address, IpcHandle given, unsigned flags) {
  const char* const name = __func__;
  return call(name, Needs::context, [&] {
    Handle handle{};
    std::memcpy(&handle, &given, sizeof handle);
    if (flags != ipc_lazy_enable_peer_access) return result::invalid_value;
    if (handle.pid == getpid()) return result::invalid_context;
    for (auto& [start, open] : driver().allocations) {
      if (open.owner != handle.pid || open.at_owner >= handle.address + handle.bytes ||
          handle.address >= open.at_owner + open.bytes)
        continue;
      if (open.offset != handle.offset || open.context != current_context()) return result::already_mapped;
      ++open.openings;
      *address = start;
      return result::success;
    }
    const std::string path = "/proc/" + std::to_string(handle.pid) + "/fd/" + std::to_string(handle.file);
    const plugin::Descriptor file{open(path.c_str(), O_RDWR | O_CLOEXEC)};
    if (!file) return result::invalid_handle;
    std::byte* backing = driver().functions[name].is_corrupt ? map(-1, 0, handle.bytes)
                                                             : map(file.get(), handle.offset, handle.bytes);
    *address = lowest_free(handle.bytes);
    driver().allocations.emplace(
        *address, Allocation{Kind::mapped, handle.bytes, backing, current_context(), ++driver().ids,
                             handle.offset, handle.pid, handle.address, 1});
    return result::success;
  });
}

}  // namespace tessera::cuda
// NOLINTEND(readability-identifier-naming,performance-no-int-to-ptr)

using namespace tessera::cuda;

long stand_in_open_mappings() {
  return static_cast<long>(sum_of(Kind::mapped, [](const Allocation&) { return std::size_t{1}; }));
}

std::size_t stand_in_pinned_bytes() {
  return sum_of(Kind::pinned, [](const Allocation& allocation) { return allocation.bytes; });
}

void* stand_in_backing(const void* address) {
  const std::lock_guard guard{driver().mutex};
  return backing_of(reinterpret_cast<Address>(address), 1);
}

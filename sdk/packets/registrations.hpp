// Registers the buffers of long transfers with the network, and keeps the registrations for their next use.
#pragma once

#include <sys/resource.h>

#include <map>
#include <memory>
#include <tessera/component.hpp>
#include <tessera/packets/fabric.hpp>
#include <tessera/packets/memory_watch.hpp>

namespace tessera::plugin::packets {

inline std::size_t limit_on_locked_memory() {
  rlimit locked{};
  return getrlimit(RLIMIT_MEMLOCK, &locked) == 0 ? locked.rlim_cur : SIZE_MAX;
}

class RegisteredMemory {
 public:
  // It counts its bytes in `total` while it lives.
  RegisteredMemory(Fabric& fabric, std::span<std::byte> memory, Permissions permissions, std::size_t& total)
      : region{fabric.register_memory(memory, permissions, key)},
        fabric_{fabric},
        bytes_{memory.size()},
        total_{total} {
    total_ += bytes_;
  }
  RegisteredMemory(Fabric& fabric, const tessera_memory& allocation, std::size_t& total)
      : region{fabric.register_device_memory(allocation, key)},
        fabric_{fabric},
        bytes_{region != nullptr ? allocation.bytes : 0},
        total_{total} {
    total_ += bytes_;
  }
  RegisteredMemory(const RegisteredMemory&) = delete;
  RegisteredMemory& operator=(const RegisteredMemory&) = delete;
  ~RegisteredMemory() {
    total_ -= bytes_;
    if (region != nullptr) fabric_.deregister_memory(region);
  }

  Data key;
  Region region;

 private:
  Fabric& fabric_;
  std::size_t bytes_;
  std::size_t& total_;
};

// It lasts while a transfer or the cache holds it.
using Registration = std::shared_ptr<const RegisteredMemory>;

// Together the registrations stay within half of the limit on locked memory. The rest is for packets, windows
// and the library's own buffers, without which nothing would move.
class Registrations {
 public:
  explicit Registrations(Fabric& fabric) : fabric_{fabric} {}

  // A registration that peers may read and this process may receive into, or null if it cannot be cached.
  Registration cached(Data buffer) {
    if (!pins_memory_) return nullptr;
    if (!watch_) {
      watch_ = std::make_unique<MemoryWatch>();
      if (!watch_->works()) note("it caches no registrations, since userfaultfd cannot watch memory here");
    }
    if (!drop_stale()) return nullptr;
    const AddressRange pages = AddressRange::pages_of(buffer.data(), buffer.size());
    if (Entry* entry = find(pages)) {
      entry->last_use = ++uses_;
      return entry->registration;
    }
    if (!watch_->watch(pages)) return nullptr;
    std::erase_if(entries_, [&](const auto& entry) { return pages.contains(entry.second.pages); });
    if (!make_room(pages.size())) return nullptr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the buffer's address, rounded down.
    const Data whole{reinterpret_cast<const std::byte*>(pages.start), pages.size()};
    Registration registration = make(whole, {.local_write = true, .remote_read = true});
    if (registration == nullptr) return nullptr;
    if (entries_.size() == most_entries) evict_oldest();
    entries_.emplace(pages.start, Entry{pages, registration, ++uses_});
    return registration;
  }

  // Null if there is no room, or the network refuses.
  Registration cached_or_new(Data buffer, Permissions permissions) {
    if (Registration found = cached(buffer)) return found;
    return make_room(buffer.size()) ? make(buffer, permissions) : nullptr;
  }

  // For a transfer that has no other way to go. It may exceed the share of locked memory.
  Registration at_any_cost(Data buffer, Permissions permissions) {
    if (Registration found = cached_or_new(buffer, permissions)) return found;
    clear();
    return make(buffer, permissions);
  }

  void clear() { entries_.clear(); }

  // A registration pins its pages, so memory that the program has freed would stay in use.
  void release_freed_memory() {
    if (watch_ && watch_->has_news()) [[unlikely]]
      drop_stale();
  }

  std::uint64_t made() const { return made_; }

 private:
  struct Entry {
    AddressRange pages;
    Registration registration;
    std::uint64_t last_use;
  };

  static constexpr std::size_t most_entries = 1024;

  bool make_room(std::size_t bytes) {
    if (bytes > most_bytes_) return false;
    while (bytes_ > most_bytes_ - bytes && !entries_.empty()) evict_oldest();
    return bytes_ <= most_bytes_ - bytes;
  }

  Registration make(Data buffer, Permissions permissions) {
    const std::span memory{const_cast<std::byte*>(buffer.data()), buffer.size()};
    auto registration = std::make_shared<const RegisteredMemory>(fabric_, memory, permissions, bytes_);
    if (registration->region == nullptr) return nullptr;
    ++made_;
    return registration;
  }

  // Entries may overlap. One that starts far below is missed, which only costs another registration.
  Entry* find(AddressRange pages) {
    constexpr int most_steps = 8;
    auto entry = entries_.upper_bound(pages.start);
    for (int step = 0; step < most_steps && entry != entries_.begin(); ++step)
      if ((--entry)->second.pages.contains(pages)) return &entry->second;
    return nullptr;
  }

  // Returns whether the remaining entries are known to be valid.
  [[gnu::noinline]] bool drop_stale() {
    return watch_ && watch_->works() && watch_->take_news([&](AddressRange lost) {
      std::erase_if(entries_, [&](const auto& entry) { return entry.second.pages.overlaps(lost); });
    });
  }

  void evict_oldest() {
    entries_.erase(
        std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.last_use; }));
  }

  Fabric& fabric_;
  bool pins_memory_ = fabric_.limits().pins_memory;
  std::size_t bytes_ = 0;  // Of all that live, in the cache or not.
  std::size_t most_bytes_ = pins_memory_ ? limit_on_locked_memory() / 2 / fabric_.limits().cards : SIZE_MAX;
  std::unique_ptr<MemoryWatch> watch_;       // From the first use.
  std::map<std::uintptr_t, Entry> entries_;  // By their first address.
  std::uint64_t uses_ = 0;
  std::uint64_t made_ = 0;
};

}  // namespace tessera::plugin::packets

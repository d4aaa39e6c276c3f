// Registers allocations of a device with the network. Their ids are never used again, so unlike host memory
// they need no watch. But a registration may keep freed memory allocated, so only recent ones are kept.
#pragma once

#include <list>
#include <tessera/packets/registrations.hpp>

namespace tessera::plugin::packets {

class DeviceRegistrations {
 public:
  explicit DeviceRegistrations(Fabric& fabric) : fabric_{fabric} {}

  // Null if the network refuses.
  Registration of(const tessera_memory& memory) {
    const auto known = std::ranges::find(recent_, memory.id, &Entry::id);
    if (known != recent_.end()) {
      recent_.splice(recent_.begin(), recent_, known);
    } else {
      const auto start = reinterpret_cast<std::uintptr_t>(memory.start);
      const AddressRange range{start, start + memory.bytes};
      recent_.remove_if([&](const Entry& freed) { return freed.range.overlaps(range); });
      while (!recent_.empty() && (recent_.size() >= most_entries || bytes_ > most_bytes)) recent_.pop_back();
      recent_.push_front(
          {memory.id, range, std::make_shared<const RegisteredMemory>(fabric_, memory, bytes_)});
    }
    const Registration& registration = recent_.front().registration;
    return registration->region != nullptr ? registration : nullptr;
  }

  void clear() { recent_.clear(); }

 private:
  struct Entry {
    std::uint64_t id;
    AddressRange range;
    Registration registration;  // A refusal is remembered too.
  };

  static constexpr std::size_t most_entries = 128;
  static constexpr std::size_t most_bytes = 1_GiB;

  Fabric& fabric_;
  std::size_t bytes_ = 0;
  std::list<Entry> recent_;  // The latest is first.
};

}  // namespace tessera::plugin::packets

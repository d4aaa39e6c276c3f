#include "frameworks/btl/directory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <tessera/serialise.hpp>
#include <vector>

#include "core/base/hash.hpp"

namespace tessera::btl {

std::uint64_t DirectoryHead::own_checksum() const {
  const std::uint64_t numbers[] = {edition, address, bytes, key_bytes};
  return stable_hash({key, std::min<std::size_t>(key_bytes, sizeof key)},
                     stable_hash({reinterpret_cast<const char*>(numbers), sizeof numbers}));
}

std::string Directory::published_as(std::string_view btl) { return fmt::format(".directory.{}", btl); }

std::unique_ptr<Directory> Directory::open(const tessera_btl& table, void* instance, std::string_view btl,
                                           const tessera_job_services& job) {
  auto directory = std::make_unique<Directory>(table, instance);
  DirectoryHead& head = directory->head_;
  head.checksum = head.own_checksum();
  const Registered registered = directory->register_memory(&head, sizeof head);
  if (registered.handle == nullptr) return nullptr;
  const std::string place = plugin::serialise(registered.memory);
  job.publish(published_as(btl).c_str(), place.data(), place.size());
  return directory;
}

Directory::Registered Directory::register_memory(const void* start, std::size_t bytes) {
  const void* key = nullptr;
  std::size_t key_bytes = 0;
  void* handle = table_.register_memory(instance_, const_cast<void*>(start), bytes, &key, &key_bytes);
  if (handle == nullptr) return {};
  return {handle,
          {reinterpret_cast<std::uintptr_t>(start), bytes, {static_cast<const char*>(key), key_bytes}}};
}

void Directory::add(std::uint64_t owner, const void* start, std::size_t bytes) {
  const Registered registered = bytes > 0 ? register_memory(start, bytes) : Registered{};
  if (registered.handle == nullptr) return;
  entries_.emplace(std::pair{owner, registered.memory.address}, registered);
  record({owner, registered.memory});
}

Directory::Entries::iterator Directory::remove(Entries::iterator entry) {
  const auto [owner, address] = entry->first;
  table_.deregister_memory(instance_, entry->second.handle);
  entry = entries_.erase(entry);
  record({owner, {address, 0, {}}});
  return entry;
}

void Directory::remove(std::uint64_t owner, const void* start) {
  const auto entry = entries_.find({owner, reinterpret_cast<std::uintptr_t>(start)});
  if (entry != entries_.end()) remove(entry);
}

void Directory::remove_all(std::uint64_t owner) {
  for (auto entry = entries_.lower_bound({owner, 0}); entry != entries_.end() && entry->first.first == owner;)
    entry = remove(entry);
}

void Directory::record(const DirectoryEntry& change) {
  const std::string bytes = plugin::serialise(change);
  if (journals_.empty() || head_.bytes + bytes.size() > journals_.back().memory.bytes) return begin_edition();
  bytes.copy(&journals_.back().bytes[head_.bytes], bytes.size());
  head_.bytes += bytes.size();
  std::atomic_thread_fence(std::memory_order_seq_cst);  // A peer that sees the head whole sees the entry too.
  head_.checksum = head_.own_checksum();
}

// Entries that do not fit the journal are left out. Peers then ask this process to carry out their operations
// on that memory.
void Directory::begin_edition() {
  ++head_.edition;
  // A peer that sees any of the new bytes sees this too.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  std::vector<std::string> entries;
  std::size_t total = 0;
  for (const auto& [name, registered] : entries_)
    total += entries.emplace_back(plugin::serialise(DirectoryEntry{name.first, registered.memory})).size();
  if (journals_.empty() || total > journals_.back().memory.bytes / 2) grow_journal(4 * total);

  head_.bytes = 0;
  for (const std::string& entry : entries) {
    if (journals_.empty() || head_.bytes + entry.size() > journals_.back().memory.bytes) break;
    head_.bytes += entry.copy(&journals_.back().bytes[head_.bytes], entry.size());
  }
  std::atomic_thread_fence(std::memory_order_seq_cst);  // As in `record`.
  head_.checksum = head_.own_checksum();
}

void Directory::grow_journal(std::size_t bytes) {
  constexpr std::size_t smallest = 4096;
  bytes = std::max(bytes, smallest);
  auto room = std::make_unique<char[]>(bytes);
  const auto [handle, memory] = register_memory(room.get(), bytes);
  if (handle == nullptr) return;
  if (memory.key.size() > sizeof head_.key) return table_.deregister_memory(instance_, handle);
  journals_.push_back({std::move(room), memory});
  head_.address = memory.address;
  head_.key_bytes = memory.key.copy(head_.key, sizeof head_.key);
}

}  // namespace tessera::btl

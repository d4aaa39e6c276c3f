#include "engine/rma/rdma_link.hpp"

#include <tessera/serialise.hpp>

#include "core/mca/explain.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/rma/batches/executor.hpp"
#include "runtime/addresses.hpp"

namespace tessera::rma {
namespace {

tessera_btl_access access_to(RdmaLink::Region& region, std::uint64_t address, const void* local,
                             std::size_t bytes, std::uint64_t* finished) {
  return {.size = sizeof(tessera_btl_access),
          .region = region.handle(),
          .address = address,
          .local = const_cast<void*>(local),
          .bytes = bytes,
          .finished = finished,
          .memory = nullptr};
}

template <class Value>
Value checked(std::optional<Value> value) {
  if (!value) reject_batch();
  return std::move(*value);
}

}  // namespace

std::uint64_t owner_of_memory(const Communicator& window) {
  return static_cast<std::uint64_t>(window.context(Traffic::one_sided));
}

std::uint64_t owner_of_control(const Communicator& window) {
  return static_cast<std::uint64_t>(window.context(Traffic::user));
}

// A rank that dies would leave its locks taken, and its peers' buffers with their cards.
btl::Directory* directory_for(const Communicator& window) {
  if (window.worker().failures.are_tolerated() || window.group().has_remote_jobs()) return nullptr;
  return window.worker().transports.directory();
}

RdmaLink::Region::~Region() {
  if (handle_ != nullptr) channel_.table->close_region(channel_.instance, handle_);
}

void* RdmaLink::Region::handle() {
  if (handle_ == nullptr)
    handle_ = channel_.table->open_region(channel_.instance, channel_.endpoint, memory_.key.data(),
                                          memory_.key.size());
  return handle_;
}

std::unique_ptr<RdmaLink> RdmaLink::open(const Communicator& window, Rank target) {
  const btl::Directory* directory = directory_for(window);
  if (directory == nullptr) return nullptr;
  const Process process = window.group().process(target);
  const btl::Channel& channel = window.worker().peer_of(process).channel;
  const void* place = nullptr;
  std::size_t bytes = 0;
  if (!directory->is_of(channel.instance) ||
      runtime::look_up(process, btl::Directory::published_as(channel.name).c_str(), &place, &bytes) !=
          MPI_SUCCESS)
    return nullptr;

  auto link = std::make_unique<RdmaLink>(window, channel);
  Region& head = link->head_.emplace(
      channel, checked(plugin::deserialise<btl::RemoteMemory>({static_cast<const char*>(place), bytes})));
  if (head.handle() == nullptr) return nullptr;
  std::uint64_t word = 0;
  std::uint64_t finished = 0;
  const tessera_btl_access probe = access_to(head, head.address(), &word, sizeof word, &finished);
  const auto describe = [&] {
    return fmt::format("for a connection to rank {} on {}", target, window.describe());
  };
  wait_until([&] { return channel.table->get(channel.instance, channel.endpoint, &probe) != 0; }, describe);
  wait_until([&] { return finished != 0; }, describe);
  link->catch_up();
  explain::note("btl", channel.name,
                link->has_atomics() ? "windows used its put, get and atomic operations"
                                    : "windows used its put and get");
  return link;
}

RdmaLink::RdmaLink(const Communicator& window, const btl::Channel& channel)
    : window_{window}, channel_{channel} {}

RdmaLink::~RdmaLink() {
  TESSERA_ASSERT(is_idle() && releases_finished_ == releases_started_,
                 "the btl counts into no link that is gone");
}

template <class Done>
void RdmaLink::spin_until(Done done) {
  while (!done())
    if (!window_.worker().move_frames()) yield_keeping_locks();
}

btl::DirectoryHead RdmaLink::read_head() {
  btl::DirectoryHead head{};
  spin_until([&] {
    read(*head_, head_->address(), std::as_writable_bytes(std::span{&head, 1}));
    return head.is_whole();
  });
  return head;
}

void RdmaLink::catch_up() {
  btl::DirectoryHead head = read_head();
  if (head.edition == edition_ && head.bytes == journal_bytes_) return;
  finish();  // Transfers under way may use regions that are about to be closed.
  std::string entries;
  for (;;) {
    const std::uint64_t known = head.edition == edition_ ? journal_bytes_ : 0;
    entries.resize(head.bytes - known);
    Region journal{channel_, {head.address, head.bytes, {head.key, head.key_bytes}}};
    if (!entries.empty() && journal.handle() == nullptr) reject_batch();
    read(journal, head.address + known, std::as_writable_bytes(std::span{entries}));
    const btl::DirectoryHead later = read_head();
    if (later.edition == head.edition) break;
    head = later;
  }
  if (std::exchange(edition_, head.edition) != head.edition) regions_.clear();
  journal_bytes_ = head.bytes;
  for (std::string_view rest = entries; !rest.empty();)
    apply(checked(plugin::deserialise_front<btl::DirectoryEntry>(rest)));
}

// A window's Control stays where it is for as long as the window is in use.
void RdmaLink::apply(const btl::DirectoryEntry& entry) {
  if (entry.owner == owner_of_control(window_) && !control_) control_.emplace(channel_, entry.memory);
  if (entry.owner != owner_of_memory(window_)) return;
  regions_.erase(entry.memory.address);
  if (entry.memory.bytes > 0) regions_.try_emplace(entry.memory.address, channel_, entry.memory);
}

RdmaLink::Region* RdmaLink::region_with(std::uint64_t address, std::size_t bytes) {
  const auto next = regions_.upper_bound(address);
  if (next == regions_.begin()) return nullptr;
  Region& region = std::prev(next)->second;
  const bool holds = address < region.end() && bytes <= region.end() - address;
  return holds && region.handle() != nullptr ? &region : nullptr;
}

void RdmaLink::start(Start call, Region& region, std::uint64_t address, std::span<const std::byte> local,
                     std::uint64_t* finished, std::uint64_t& started) {
  constexpr std::size_t largest_access = std::size_t{1} << 30;
  for (std::size_t done = 0; done < local.size(); done += largest_access) {
    const tessera_btl_access piece = access_to(region, address + done, &local[done],
                                               std::min(largest_access, local.size() - done), finished);
    spin_until([&] { return call(channel_.instance, channel_.endpoint, &piece) != 0; });
    if (finished != nullptr) ++started;
  }
}

void RdmaLink::put(Region& to, std::uint64_t address, std::span<const std::byte> data) {
  owes_flush_ = channel_.table->flush_puts != nullptr;
  start(channel_.table->put, to, address, data, owes_flush_ ? nullptr : &finished_, started_);
}

void RdmaLink::get(Region& from, std::uint64_t address, std::span<std::byte> place) {
  start(channel_.table->get, from, address, place, &finished_, started_);
}

void RdmaLink::flush() {
  if (!std::exchange(owes_flush_, false)) return;
  spin_until(
      [&] { return channel_.table->flush_puts(channel_.instance, channel_.endpoint, &finished_) != 0; });
  ++started_;
}

void RdmaLink::finish() {
  flush();
  spin_until([&] { return is_idle(); });
}

void RdmaLink::read(Region& from, std::uint64_t address, std::span<std::byte> place) {
  std::uint64_t started = 0;
  std::uint64_t finished = 0;
  start(channel_.table->get, from, address, place, &finished, started);
  spin_until([&] { return finished == started; });
}

std::uint64_t RdmaLink::update(Region& region, std::uint64_t address, std::size_t bytes, int operation,
                               std::uint64_t operand, std::uint64_t expected) {
  std::uint64_t before = 0;
  std::uint64_t finished = 0;
  const tessera_btl_access word = access_to(region, address, &before, bytes, &finished);
  spin_until([&] {
    return channel_.table->atomic(channel_.instance, channel_.endpoint, &word, operation, operand,
                                  expected) != 0;
  });
  spin_until([&] { return finished != 0; });
  return before;
}

void RdmaLink::release(std::uint64_t address, std::uint64_t operand) {
  const tessera_btl_access word =
      access_to(*control(), address, nullptr, sizeof operand, &releases_finished_);
  spin_until([&] {
    return channel_.table->atomic(channel_.instance, channel_.endpoint, &word, TESSERA_BTL_ATOMIC_ADD,
                                  operand, 0) != 0;
  });
  ++releases_started_;
}

void RdmaLink::finish_releases() {
  spin_until([&] { return releases_finished_ == releases_started_; });
}

}  // namespace tessera::rma

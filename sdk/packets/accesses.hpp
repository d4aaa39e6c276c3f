// Puts, gets and atomic operations on the memory of peers, and the memory that this process opens to theirs.
#pragma once

#include <algorithm>
#include <optional>
#include <tessera/packets/connection.hpp>
#include <tessera/packets/registrations.hpp>
#include <unordered_map>

namespace tessera::plugin::packets {

class Accesses {
 public:
  Accesses(Fabric& fabric, Registrations& registrations) : fabric_{fabric}, registrations_{registrations} {}

  // For a window. All windows together take at most a quarter of the limit on locked memory. Null if the
  // memory cannot be registered.
  RegisteredMemory* register_memory(std::span<std::byte> memory) {
    if (!limits_.serves_windows || memory.size() > most_window_bytes_ - window_bytes_) return nullptr;
    constexpr Permissions all{.local_write = true, .remote_read = true, .remote_write = true};
    auto registered = std::make_unique<RegisteredMemory>(fabric_, memory, all, window_bytes_);
    if (registered->region == nullptr) return nullptr;
    RegisteredMemory* const handle = registered.get();
    window_memory_.emplace(handle, std::move(registered));
    return handle;
  }

  void deregister_memory(void* handle) { window_memory_.erase(handle); }

  // These four are as in btl.h.

  bool put(Connection& to, const tessera_btl_access& put) {
    // A put that reports its own arrival is followed by a flush, which needs room too.
    if (put.finished != nullptr && under_way_.size() + 2 > most_under_way) return false;
    Access* access = prepare(to, Kind::put, nullptr);
    if (access == nullptr) return false;
    Data data = local_of(put);
    if (data.size() <= longest_staged) {
      data = {access->staging->bytes, data.size()};
      std::ranges::copy(local_of(put), access->staging->bytes);
    } else if (!use_in_place(*access, data, {})) {
      return false;
    }
    fabric_.put(to.outbox.link(), put.region, put.address, data, access->transfer);
    return commit(*access) && (put.finished == nullptr || flush(to, *put.finished));
  }

  bool get(Connection& from, const tessera_btl_access& get) {
    Access* access = prepare(from, Kind::get, get.finished);
    if (access == nullptr) return false;
    std::span<std::byte> place = local_of(get);
    if (place.size() <= longest_staged) {
      access->destination = std::exchange(place, {access->staging->bytes, place.size()});
    } else if (!use_in_place(*access, place, {.local_write = true})) {
      return false;
    }
    fabric_.get(from.outbox.link(), get.region, get.address, place, access->transfer);
    return commit(*access);
  }

  bool atomic(Connection& with, const tessera_btl_access& word, int operation, std::uint64_t operand,
              std::uint64_t expected) {
    Access* access = prepare(with, Kind::get, word.finished);
    if (access == nullptr) return false;
    auto* values = new (access->staging) AtomicValues{0, operand, expected, word.bytes, operation};
    if (word.local != nullptr) access->destination = local_of(word);
    fabric_.atomic(with.outbox.link(), word.region, word.address, *values, access->transfer);
    return commit(*access);
  }

  bool flush(Connection& to, std::uint64_t& finished) {
    Access* access = prepare(to, Kind::flush, &finished);
    if (access == nullptr) return false;
    access->transfer.local = nullptr;
    fabric_.flush(to.outbox.link(), access->transfer);
    return commit(*access);
  }

  bool has_any() const { return !under_way_.empty(); }

  // Whether the network has had no room for an access since the last call.
  bool take_refusal() { return std::exchange(was_refused_, false); }

  // Returns whether any access has ended.
  [[gnu::noinline]] bool advance() {
    awaiting_puts_.clear();
    return std::erase_if(under_way_, [this](Access* access) { return try_to_end(*access); }) > 0;
  }

  struct Counts {
    unsigned long long puts = 0;
    unsigned long long reads = 0;  // Gets and atomic operations.
    unsigned long long flushes = 0;
  };
  const Counts& counts() const { return counts_; }

 private:
  enum class Kind { put, get, flush };

  // Copying this much costs less than finding a registration, let alone making one.
  static constexpr std::size_t longest_staged = 1024;
  static constexpr std::size_t most_under_way = 256;

  struct alignas(64) Staging {
    std::byte bytes[longest_staged];
  };

  struct Access {
    Transfer transfer;
    Staging* staging = nullptr;
    Connection* with = nullptr;
    Kind kind = Kind::put;
    std::uint64_t* finished = nullptr;
    std::span<std::byte> destination;  // Of what arrives in `staging`.
    Registration registration;
  };

  static std::span<std::byte> local_of(const tessera_btl_access& access) {
    return {static_cast<std::byte*>(access.local), access.bytes};
  }

  void make_slots() {
    slots_.resize(most_under_way);
    staging_ = std::make_unique_for_overwrite<Staging[]>(most_under_way);
    for (Access& slot : slots_) {
      slot.staging = &staging_[spare_.size()];
      spare_.push_back(&slot);
    }
    Data key;
    staging_region_ = fabric_.register_memory(
        std::as_writable_bytes(std::span{staging_.get(), most_under_way}), {.local_write = true}, key);
    if (staging_region_ == nullptr) fatal("%s", PacketPool::cannot_register);
  }

  // The slot stays spare until `commit`. Null if there is none.
  Access* prepare(Connection& with, Kind kind, std::uint64_t* finished) {
    if (slots_.empty()) make_slots();
    if (spare_.empty()) return nullptr;
    Access& access = *spare_.back();
    access = {{}, access.staging, &with, kind, finished, {}, {}};
    access.transfer.local = staging_region_;
    return &access;
  }

  // Returns false if the buffer must wait until others have given up their registrations.
  bool use_in_place(Access& access, Data buffer, Permissions permissions) {
    access.registration = limits_.needs_local_regions ? registrations_.at_any_cost(buffer, permissions)
                                                      : registrations_.cached(buffer);
    access.transfer.local = access.registration != nullptr ? access.registration->region : nullptr;
    if (access.registration != nullptr || !limits_.needs_local_regions) return true;
    if (under_way_.empty()) fatal("%s", PacketPool::cannot_register);
    return false;
  }

  bool commit(Access& access) {
    if (access.transfer.state == Transfer::State::unstarted) {
      access.registration = nullptr;
      was_refused_ = true;
      return false;
    }
    spare_.pop_back();
    under_way_.push_back(&access);
    ++(access.kind == Kind::put ? counts_.puts : access.kind == Kind::get ? counts_.reads : counts_.flushes);
    return true;
  }

  // It is called for the accesses in the order in which they were started.
  bool try_to_end(Access& access) {
    const bool follows_put = std::ranges::count(awaiting_puts_, access.with) > 0;
    if (access.transfer.state != Transfer::State::done) {
      if (access.kind == Kind::put && !follows_put) awaiting_puts_.push_back(access.with);
      return false;
    }
    if (access.kind == Kind::flush && follows_put) return false;
    if (access.transfer.error != nullptr) access.with->give_up(access.transfer.error);
    std::copy_n(access.staging->bytes, access.destination.size(), access.destination.begin());
    if (access.finished != nullptr) ++*access.finished;
    access.registration = nullptr;
    spare_.push_back(&access);
    return true;
  }

  Fabric& fabric_;
  Registrations& registrations_;
  Limits limits_ = fabric_.limits();
  std::size_t most_window_bytes_ = limits_.pins_memory ? limit_on_locked_memory() / 4 : SIZE_MAX;
  std::size_t window_bytes_ = 0;
  std::unordered_map<void*, std::unique_ptr<RegisteredMemory>> window_memory_;

  std::vector<Access> slots_;  // From the first use.
  std::unique_ptr<Staging[]> staging_;
  Region staging_region_ = nullptr;
  std::vector<Access*> spare_;
  std::vector<Access*> under_way_;
  std::vector<const Connection*> awaiting_puts_;  // During `advance`: those with a put still under way.
  bool was_refused_ = false;
  Counts counts_;
};

}  // namespace tessera::plugin::packets

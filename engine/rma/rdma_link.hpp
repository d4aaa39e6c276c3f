// One target's part of a window, as the btl's put, get and atomic operations reach it.
//
// The card needs no call by the target, and so answers within microseconds. Waits here therefore only move
// frames. They run no activity and let no other thread in, so they may be used while a guard is held.
#pragma once

#include <map>
#include <span>

#include "engine/messaging/worker.hpp"

namespace tessera::rma {

// What a window's memory and its Control are listed under in a btl::Directory.
std::uint64_t owner_of_memory(const Communicator& window);
std::uint64_t owner_of_control(const Communicator& window);

// Null unless the window's ranks may reach each other by RDMA.
btl::Directory* directory_for(const Communicator& window);

class RdmaLink {
 public:
  // Null if the target cannot be reached this way. The target may have to accept a connection first, so this
  // waits in the ordinary way, and other threads may run.
  static std::unique_ptr<RdmaLink> open(const Communicator& window, Rank target);

  RdmaLink(const Communicator& window, const btl::Channel& channel);
  RdmaLink(const RdmaLink&) = delete;
  RdmaLink& operator=(const RdmaLink&) = delete;
  ~RdmaLink();

  // A peer's memory that is open to this process.
  class Region {
   public:
    Region(const btl::Channel& channel, btl::RemoteMemory memory)
        : channel_{channel}, memory_{std::move(memory)} {}
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;
    ~Region();

    std::uint64_t address() const { return memory_.address; }
    std::uint64_t end() const { return memory_.address + memory_.bytes; }
    void* handle();  // Opens it on first use. Null if the btl cannot.

   private:
    const btl::Channel& channel_;
    btl::RemoteMemory memory_;
    void* handle_ = nullptr;
  };

  // Learns what the target has attached and detached since the last call.
  void catch_up();

  // Each of these is null if the target has not registered such memory.
  Region* control() { return control_ && control_->handle() != nullptr ? &*control_ : nullptr; }
  Region* first_region() { return regions_.empty() ? nullptr : &regions_.begin()->second; }
  Region* region_with(std::uint64_t address, std::size_t bytes);

  bool has_atomics() const { return channel_.table->atomic != nullptr && channel_.limits.has_atomics != 0; }

  // These only start the transfer. The buffer is in use until the link has finished.
  void put(Region& to, std::uint64_t address, std::span<const std::byte> data);
  void get(Region& from, std::uint64_t address, std::span<std::byte> place);

  // Asks to be told of the arrival of all puts since the last flush.
  void flush();
  bool is_idle() const { return !owes_flush_ && finished_ == started_; }
  void finish();

  // These two wait for nothing but their own result.
  void read(Region& from, std::uint64_t address, std::span<std::byte> place);
  std::uint64_t update(Region& region, std::uint64_t address, std::size_t bytes, int operation,
                       std::uint64_t operand, std::uint64_t expected = 0);

  // Adds to a word of the target's Control. The btl may hold that back until `finish_releases`.
  void release(std::uint64_t address, std::uint64_t operand);
  void finish_releases();

 private:
  using Start = decltype(tessera_btl::put);

  template <class Done>
  void spin_until(Done done);
  void start(Start call, Region& region, std::uint64_t address, std::span<const std::byte> local,
             std::uint64_t* finished, std::uint64_t& started);
  btl::DirectoryHead read_head();
  void apply(const btl::DirectoryEntry& entry);

  const Communicator& window_;
  const btl::Channel& channel_;
  std::optional<Region> head_;
  std::optional<Region> control_;
  std::map<std::uint64_t, Region> regions_;  // By address.

  // How much of the target's journal is known.
  std::uint64_t edition_ = 0;
  std::uint64_t journal_bytes_ = 0;

  bool owes_flush_ = false;
  std::uint64_t started_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t releases_started_ = 0;
  std::uint64_t releases_finished_ = 0;
};

}  // namespace tessera::rma

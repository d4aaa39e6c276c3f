// What a network must offer to become a btl through transport.hpp. Its packets arrive whole, in any order.
#pragma once

#include <tessera/data.h>
#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

namespace tessera::plugin::packets {

using Clock = std::chrono::steady_clock;
using Data = std::span<const std::byte>;

// The network's own handles for a peer, for registered memory, and for a peer's registered memory.
using Link = std::uintptr_t;
using Region = void*;
using RemoteRegion = void*;

// One operation. It keeps its address while it is under way.
struct Transfer {
  enum class State : std::uint8_t { unstarted, under_way, done };

  void finish(const char* failure = nullptr) {
    state = State::done;
    error = failure;
  }

  void* scratch[8];  // For the network's library. It must be the first member.
  State state = State::unstarted;
  const char* error = nullptr;
  Region local = nullptr;  // Holds the operation's buffer in this process, if that is registered.
};

// What registered memory is open to, besides being read by its own process's operations.
struct Permissions {
  bool local_write = false;
  bool remote_read = false;
  bool remote_write = false;
};

struct Limits {
  std::size_t packet_bytes;
  std::size_t packets_under_way;  // To one peer.
  std::size_t eager_limit;
  std::size_t smallest_bulk;
  std::size_t largest_get = SIZE_MAX;  // A longer message is read in pieces.
  bool pins_memory = false;            // Registering is slow, as on an RDMA card, and so worth a cache.
  bool needs_local_regions = false;    // Every transfer must have its `local`.
  // Long messages go by `send_tagged`, which moves no data before its receive. Otherwise they go by `get`.
  bool has_rendezvous = false;
  bool serves_windows = false;  // One-sided operations go by `put` and `get`.
  bool has_atomics = false;
  std::size_t cards = 1;             // The kernel counts registered memory as locked once for each.
  bool takes_device_memory = false;  // It has `register_device_memory`.
};

// The values of an atomic operation. Each is an unsigned integer of `bytes`, at the start of its field.
struct AtomicValues {
  std::uint64_t result;
  std::uint64_t operand;
  std::uint64_t expected;
  std::size_t bytes;
  int operation;  // As in btl.h.
};

inline void copy_tail(std::span<std::byte> packet, Data tail) {
  std::memcpy(packet.last(tail.size()).data(), tail.data(), tail.size());
}

class Receiver {
 public:
  // The packet may come from any sender, in the job or not, and is valid only during the call.
  virtual void on_packet(Data packet) = 0;

 protected:
  ~Receiver() = default;
};

// An operation that the network has no room for leaves its transfer unstarted, and is tried again.
class Fabric {
 public:
  virtual Limits limits() const = 0;
  virtual Data address() const = 0;
  virtual Link link_to(Data address) = 0;  // Throws Declined.

  virtual void send(Link link, Data packet, Transfer& transfer) = 0;

  // As `send`, but the packet's last bytes are still at `tail`, which lasts only for the call. If the network
  // cannot take them from there at once, they must be copied.
  virtual void send_with_tail(Link link, std::span<std::byte> packet, Data tail, Transfer& transfer) {
    copy_tail(packet, tail);
    send(link, packet, transfer);
  }

  // Only with `has_rendezvous`. Both always start. A receive with no room declines the message.
  virtual void send_tagged(Link, std::uint64_t, Data, Transfer& transfer) { transfer.finish(no_rendezvous); }
  virtual void receive_tagged(std::uint64_t, std::span<std::byte>, Transfer& transfer) {
    transfer.finish(no_rendezvous);
  }

  // As in btl.h, but these give null if they cannot. `open_region` may find zeros behind the key.
  virtual Region register_memory(std::span<std::byte> memory, Permissions permissions, Data& key) = 0;
  // A whole allocation, for peers to read and for this process to receive into.
  virtual Region register_device_memory(const tessera_memory&, Data& /*key*/) { return nullptr; }
  virtual void deregister_memory(Region region) = 0;
  virtual RemoteRegion open_region(Link link, Data key) = 0;
  virtual void close_region(RemoteRegion region) = 0;
  virtual void put(Link link, RemoteRegion region, std::uint64_t address, Data data, Transfer& transfer) = 0;
  virtual void get(Link link, RemoteRegion region, std::uint64_t address, std::span<std::byte> place,
                   Transfer& transfer) = 0;

  // A put's data is in the peer's memory once both the put and a later flush are done. A flush always starts.
  virtual void flush(Link, Transfer& transfer) { transfer.finish(); }

  // Only with `has_atomics`. The values lie in the transfer's `local`.
  virtual void atomic(Link, RemoteRegion, std::uint64_t /*address*/, AtomicValues&, Transfer& transfer) {
    transfer.finish("this network has no atomic operations");
  }

  virtual bool progress() = 0;

  // Gives a descriptor that is readable when there is work, or one of these.
  static constexpr int busy = -1;
  static constexpr int cannot_wake = -2;
  virtual int prepare_to_sleep() = 0;

  // A simulated network has a clock of its own.
  virtual Clock::time_point now() const { return Clock::now(); }

 protected:
  ~Fabric() = default;

 private:
  static constexpr const char* no_rendezvous = "this network has no tagged messages";
};

// A bridge such as docker0 often has the same address on every host, and leads to no other.
inline bool is_bridge(const std::string& interface) {
  return access(("/sys/class/net/" + interface + "/bridge").c_str(), F_OK) == 0;
}

}  // namespace tessera::plugin::packets

// Packs the frames for one peer into packets, and keeps each until the network has finished with it.
#pragma once

#include <deque>
#include <memory>
#include <tessera/packets/format.hpp>
#include <utility>
#include <vector>

namespace tessera::plugin::packets {

struct Packet {
  Transfer transfer;
  std::size_t filled = 0;
  std::unique_ptr<std::byte[]> bytes;

  template <class T>
  void append(const T& value) {
    std::memcpy(&bytes[filled], &value, sizeof value);
    filled += sizeof value;
  }
};

// What all outboxes share, so that memory grows with traffic and not with peers.
struct PacketPool {
  Fabric& fabric;
  Limits limits = fabric.limits();
  std::vector<std::unique_ptr<Packet>> spare{};
};

class Outbox {
 public:
  Outbox(PacketPool& pool, Link link, std::uint64_t ticket)
      : pool_{pool}, link_{link}, next_{ticket, Label::first_sequence, 0} {}

  Link link() const { return link_; }
  const char* error() const { return error_; }
  bool is_idle() const { return sent_.empty() && !in_direct_frame_; }
  std::size_t held_back() const { return open_ ? open_->filled : 0; }

  void greet(const Greeting& greeting) {
    open({next_.ticket, 0, Label::greeting});
    open_->append(greeting);
    dispatch();
  }

  void set_slot(std::uint32_t slot) { next_.slot = slot; }

  // As in btl.h. A frame that is appended goes out with the next `dispatch`.
  std::byte* reserve(std::size_t bytes) {
    if (open_ && open_->filled + sizeof(Prefix) + bytes > pool_.limits.packet_bytes) dispatch();
    if (!open_) {
      if (!has_room()) return nullptr;
      open(next_);
      ++next_.sequence;
    }
    return &open_->bytes[open_->filled + sizeof(Prefix)];
  }

  void append(std::uint32_t kind, tessera_frame_header header, std::size_t bytes) {
    open_->append(Prefix{static_cast<std::uint32_t>(bytes), static_cast<std::uint16_t>(kind), 0, header});
    open_->filled += bytes;
  }

  void dispatch() {
    if (!open_) return;
    if (!is_backed_up()) start(*open_);
    if (open_->transfer.state == Transfer::State::done) return recycle(std::move(open_));
    sent_.push_back(std::move(open_));
  }

  bool send_directly(std::uint32_t kind, tessera_frame_header header, Data payload) {
    if (!in_direct_frame_) {
      if (reserve(0) == nullptr) return false;
      open_->append(
          Prefix{static_cast<std::uint32_t>(payload.size()), static_cast<std::uint16_t>(kind), 1, header});
      dispatch();
      direct_ = {};
      in_direct_frame_ = true;
      check_payload_at_ = pool_.fabric.now() + suspiciously_long;
    }
    if (direct_.state == Transfer::State::unstarted)
      pool_.fabric.send_tagged(link_, tag_of({next_.ticket, next_.sequence - 1, 0}), payload, direct_);
    if (direct_.state != Transfer::State::done) {
      check_if_overdue(payload);
      return false;
    }
    if (direct_.error != nullptr) error_ = direct_.error;
    in_direct_frame_ = false;
    return true;
  }

  // Starts the packets that found no room, and recycles those that have been sent. Returns whether any had.
  bool advance() {
    for (const std::unique_ptr<Packet>& packet : sent_) {
      if (packet->transfer.state == Transfer::State::unstarted) start(*packet);
      if (packet->transfer.state == Transfer::State::unstarted) break;
    }
    const std::size_t before = sent_.size();
    for (; !sent_.empty() && sent_.front()->transfer.state == Transfer::State::done; sent_.pop_front())
      recycle(std::move(sent_.front()));
    return sent_.size() < before;
  }

 private:
  static constexpr std::chrono::seconds suspiciously_long{1};

  // libfabric's tcp never ends a transfer from memory that cannot be read. Reading it here crashes the
  // sender, as a copy into a packet would have.
  void check_if_overdue(Data payload) {
    if (pool_.fabric.now() < check_payload_at_) return;
    check_payload_at_ = Clock::time_point::max();
    constexpr std::size_t smallest_page = 4096;
    const volatile std::byte* const bytes = payload.data();
    for (std::size_t offset = 0; offset < payload.size() + smallest_page; offset += smallest_page)
      [[maybe_unused]] const std::byte seen = bytes[std::min(offset, payload.size() - 1)];
  }

  bool is_backed_up() const {
    return !sent_.empty() && sent_.back()->transfer.state == Transfer::State::unstarted;
  }

  bool has_room() const {
    return !in_direct_frame_ && sent_.size() < pool_.limits.packets_under_way && !is_backed_up();
  }

  void open(const Label& label) {
    if (pool_.spare.empty()) {
      open_ = std::make_unique<Packet>();
      open_->bytes = std::make_unique_for_overwrite<std::byte[]>(pool_.limits.packet_bytes);
    } else {
      open_ = std::move(pool_.spare.back());
      pool_.spare.pop_back();
    }
    open_->transfer.state = Transfer::State::unstarted;
    open_->filled = 0;
    open_->append(label);
  }

  void start(Packet& packet) {
    pool_.fabric.send(link_, {packet.bytes.get(), packet.filled}, packet.transfer);
  }

  void recycle(std::unique_ptr<Packet> packet) {
    if (packet->transfer.error != nullptr) error_ = packet->transfer.error;
    pool_.spare.push_back(std::move(packet));
  }

  PacketPool& pool_;
  Link link_;
  Label next_;
  std::unique_ptr<Packet> open_;
  std::deque<std::unique_ptr<Packet>> sent_;
  bool in_direct_frame_ = false;
  Transfer direct_{};
  Clock::time_point check_payload_at_;
  const char* error_ = nullptr;
};

}  // namespace tessera::plugin::packets

// Packs the frames for one peer into packets, and keeps each until the network has finished with it.
#pragma once

#include <deque>
#include <memory>
#include <tessera/component.hpp>
#include <tessera/packets/format.hpp>
#include <utility>
#include <vector>

namespace tessera::plugin::packets {

// The first payload has a fixed place. What precedes it is written last, backwards, since its length depends
// on the frame's header.
struct Packet {
  static constexpr std::size_t first_payload = sizeof(Label) + longest_frame_head;

  template <class T>
  void append(const T& value) {
    std::memcpy(&bytes[end], &value, sizeof value);
    end += sizeof value;
  }

  bool is_empty() const { return begin == end; }
  std::span<std::byte> content() const { return {&bytes[begin], end - begin}; }

  Transfer transfer;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::unique_ptr<std::byte[]> bytes;
};

// What all outboxes share, so that memory grows with traffic and not with peers.
struct PacketPool {
  std::unique_ptr<Packet> take() {
    if (spare.empty()) [[unlikely]]
      add_spare();
    std::unique_ptr<Packet> packet = std::move(spare.back());
    spare.pop_back();
    packet->transfer.state = Transfer::State::unstarted;
    packet->begin = packet->end = Packet::first_payload;
    return packet;
  }

  [[gnu::noinline]] void add_spare() {
    Packet& packet = *spare.emplace_back(std::make_unique<Packet>());
    packet.bytes = std::make_unique_for_overwrite<std::byte[]>(limits.packet_bytes);
    if (!limits.needs_local_regions) return;
    Data key;
    packet.transfer.local = fabric.register_memory({packet.bytes.get(), limits.packet_bytes}, {}, key);
    if (packet.transfer.local == nullptr) fatal("%s", cannot_register);
  }

  static constexpr const char* cannot_register =
      "the network card cannot register memory; raise the limit on locked memory (ulimit -l)";

  Fabric& fabric;
  Limits limits = fabric.limits();
  std::vector<std::unique_ptr<Packet>> spare{};
};

class Outbox {
 public:
  Outbox(PacketPool& pool, Link link, std::uint64_t ticket)
      : pool_{pool}, link_{link}, next_{ticket, 0}, last_tag_{ticket} {}

  Link link() const { return link_; }
  const char* error() const { return error_; }
  bool is_idle() const { return sent_.empty(); }
  std::size_t held_back() const { return open_ ? open_->end : 0; }

  // Tags of different senders differ, since each counts from its ticket.
  std::uint64_t next_tag() { return ++last_tag_; }

  // The greeting comes before any frame.
  void greet(const Greeting& greeting) {
    open_ = pool_.take();
    open_->append(Label{next_.sequence, Label::greeting});
    open_->append(greeting);
    dispatch();
  }

  void set_slot(std::uint32_t slot) { next_.slot = slot; }

  // As in btl.h. A frame that is appended goes out with the next `dispatch`.
  std::byte* reserve(std::size_t bytes) {
    if (!open_ || open_->is_empty()) return first_payload();
    if (open_->end + longest_frame_head + bytes > pool_.limits.packet_bytes) return start_next_packet();
    return &open_->bytes[open_->end + longest_frame_head];
  }

  // The reserved frame's payload stays where it is until `dispatch` or `copy_payload`, one of which must
  // follow its `append`.
  void borrow_payload(Data payload) { borrowed_ = payload; }

  void copy_payload() {
    if (!borrowed_.empty()) copy_tail(open_->content(), std::exchange(borrowed_, {}));
  }

  void append(Prefix prefix, tessera_frame_header header) {
    Packet& packet = *open_;
    if (packet.is_empty()) {
      prefix.has_first_word = header.words[0] != header_.words[0];
      prefix.has_second_word = header.words[1] != header_.words[1];
      std::byte* front = &packet.bytes[Packet::first_payload];
      if (prefix.has_second_word) front = put_before(front, header.words[1]);
      if (prefix.has_first_word) front = put_before(front, header.words[0]);
      packet.begin = put_before(put_before(front, prefix), next_) - packet.bytes.get();
      ++next_.sequence;
    } else {
      prefix.has_first_word = prefix.has_second_word = 1;
      packet.append(prefix);
      packet.append(header);
    }
    packet.end += prefix.bytes;
    header_ = header;
  }

  void dispatch() {
    if (!open_ || open_->is_empty()) return;
    if (is_backed_up()) {
      copy_payload();
    } else if (borrowed_.empty()) {
      start(*open_);
    } else {
      pool_.fabric.send_with_tail(link_, open_->content(), std::exchange(borrowed_, {}), open_->transfer);
    }
    if (open_->transfer.state == Transfer::State::done) return recycle(std::move(open_));
    keep_until_sent();
  }

  // Starts the packets that found no room, and recycles those that have been sent. Returns whether it has
  // recycled any.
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

  // Keeps only the packets that the network still holds, which it may never give back.
  void discard() {
    if (open_) recycle(std::move(open_));
    for (std::unique_ptr<Packet>& packet : sent_)
      if (packet->transfer.state != Transfer::State::under_way) recycle(std::move(packet));
    std::erase(sent_, nullptr);
  }

 private:
  template <class T>
  static std::byte* put_before(std::byte* place, const T& value) {
    return static_cast<std::byte*>(std::memcpy(place - sizeof value, &value, sizeof value));
  }

  std::byte* first_payload() {
    if (!open_ && has_room()) open_ = pool_.take();
    return open_ ? &open_->bytes[Packet::first_payload] : nullptr;
  }

  [[gnu::noinline]] std::byte* start_next_packet() {
    dispatch();
    return first_payload();
  }

  [[gnu::noinline]] void keep_until_sent() { sent_.push_back(std::move(open_)); }

  bool is_backed_up() const {
    return !sent_.empty() && sent_.back()->transfer.state == Transfer::State::unstarted;
  }

  bool has_room() const {
    return sent_.empty() || (sent_.size() < pool_.limits.packets_under_way && !is_backed_up());
  }

  void start(Packet& packet) { pool_.fabric.send(link_, packet.content(), packet.transfer); }

  void recycle(std::unique_ptr<Packet> packet) {
    if (packet->transfer.error != nullptr) error_ = std::exchange(packet->transfer.error, nullptr);
    pool_.spare.push_back(std::move(packet));
  }

  PacketPool& pool_;
  Link link_;
  Label next_;
  std::uint64_t last_tag_;
  tessera_frame_header header_{};  // Of the last frame.
  std::unique_ptr<Packet> open_;
  Data borrowed_;
  std::deque<std::unique_ptr<Packet>> sent_;
  const char* error_ = nullptr;
};

}  // namespace tessera::plugin::packets

// What a worker keeps for each process that it talks to.
#pragma once

#include <list>
#include <vector>

#include "engine/messaging/matching/message.hpp"
#include "engine/messaging/request.hpp"
#include "frameworks/btl/transports.hpp"
#include "frameworks/smsc/smsc.hpp"

namespace tessera {

namespace check {
struct Notebook;
}

// Different workers' peers must share no cache line.
struct alignas(64) Peer {
  struct ControlFrame {
    FrameKind kind;
    tessera_frame_header header;
  };

  enum class CreditRequest : std::uint8_t { none, pending, refused };

  enum class Proof : std::uint8_t { none, passed, failed };

  static constexpr Count worth_a_call = 2048;  // Shorter copies bypass the btl's `fill`.

  // Throws if no transport reaches the process.
  Peer(Worker& worker, Process process);

  // Returns null if the channel is full.
  std::byte* reserve(Count bytes) const {
    return static_cast<std::byte*>(
        channel.reserve(channel.instance, channel.endpoint, static_cast<std::size_t>(bytes)));
  }

  // Packs part of a message into what `reserve` returned. If the device's driver fails, this commits an empty
  // credit frame there and throws.
  void fill(std::byte* room, const Buffer& from, Count offset, Count bytes) const {
    if (!from.is_contiguous()) [[unlikely]]
      return fill_scattered(room, from, offset, bytes);
    if (bytes >= worth_a_call) return fill_long(room, from.data() + offset, bytes);
    plugin::copy_bytes(room, from.data() + offset, static_cast<std::size_t>(bytes));
  }
  void fill_long(std::byte* room, const std::byte* from, Count bytes) const;
  void fill_scattered(std::byte* room, const Buffer& from, Count offset, Count bytes) const;

  template <class Header>
  void commit(FrameKind kind, const Header& header, Count bytes) const {
    channel.commit(channel.instance, channel.endpoint, static_cast<std::uint32_t>(kind), frame_header(header),
                   static_cast<std::size_t>(bytes));
  }

  // The btl may hold the frame back to share a packet with the next, until it is flushed or polled.
  template <class Header>
  void commit_lazily(FrameKind kind, const Header& header, Count bytes, bool more_follows) const {
    if (channel.commit_lazily == nullptr) return commit(kind, header, bytes);
    channel.commit_lazily(channel.instance, channel.endpoint, static_cast<std::uint32_t>(kind),
                          frame_header(header), static_cast<std::size_t>(bytes), more_follows);
  }

  // Sends a frame with no payload, now or as soon as there is room.
  void send_control(FrameKind kind, tessera_frame_header header);

  // The peer has died: nothing more goes to it, and nothing that it has begun to send will be finished.
  void mark_failed();

  // An eager message from this peer has been received, so it may send more.
  void refund(Count message_bytes) {
    owed += credit_for(message_bytes);
    if (owed >= refund_batch) [[unlikely]]
      send_control(FrameKind::credit, frame_header(Credit{std::exchange(owed, 0)}));
  }

  void set_granted(Count bytes);

  btl::Channel channel;
  Count largest_single_frame;  // The longest message that goes as one frame.
  Count credit;                // Bounds what this process may heap up in the peer's unexpected queue.
  bool has_failed = false;
  bool is_lost = false;  // A transport knows that it has exited.
  bool is_busy = false;  // One of the following waits to go out.

  Request* in_direct_frame = nullptr;  // Its current fragment must be finished before any other frame.
  IntrusiveList<Request> backlog;      // Their envelopes, or the rest of their eager data, have yet to go.
  IntrusiveList<Request> streams;      // Clear to send, with data yet to go.
  std::list<ControlFrame> controls;

  // Where the fragments of the peer's current eager message go: to the receive, once there is one. The
  // message lasts until the last of them, since a btl may be filling it.
  Request* receiving = nullptr;
  Ref<Message> filling;
  // Under --check: what the peer says about its next message, and what is remembered of earlier notes.
  Ref<Message> note;
  std::shared_ptr<check::Notebook> notebook;

  bool is_neighbour;
  bool sends_late = false;           // No frame of its last long message came: it is probably computing.
  Count cleared_bytes = 0;           // What a neighbour has been cleared to send, and has not. Only a hint.
  smsc::Link link;                   // To a neighbour's memory.
  std::vector<RequestId> overtaken;  // The receives whose frames are dropped.

  // Whether direct transfers of the peer's device offers have delivered the right data, into host memory and
  // into a device's.
  Proof into_host = Proof::none;
  Proof into_device = Proof::none;
  std::uint32_t device_offers_made = 0;

  Count owed = 0;
  Count refund_batch = 0;
  Count granted = 0;  // The peer's credit when none of it is in use.
  Count allowance;    // This process's credit when none of it is in use.
  CreditRequest credit_request = CreditRequest::none;

  Worker& worker;
  Process process;
};

}  // namespace tessera

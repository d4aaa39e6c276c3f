// What this process keeps for each one that it talks to. Peers are made on first use, and the job's own last
// until exit, since a fast rank's next session may write to a rank that is still closing its last one.
#pragma once

#include <list>
#include <span>

#include "engine/messaging/frames.hpp"
#include "engine/objects/datatype/buffer.hpp"
#include "engine/objects/group/group.hpp"
#include "frameworks/btl/btl.hpp"

namespace tessera {

class Message;
class Request;

// Sends in the order in which they go out, linked through the requests.
class SendLine {
 public:
  bool empty() const { return first_ == nullptr; }
  Request& front() const { return *first_; }
  void push(Request& send);
  void remove(Request& send);

 private:
  Request* first_ = nullptr;
  Request* last_ = nullptr;
};

struct Peer {
  struct ControlFrame {
    FrameKind kind;
    tessera_frame_header header;
  };

  explicit Peer(Process process);

  // Returns null if the channel is full.
  std::byte* reserve(Count bytes) const {
    return static_cast<std::byte*>(channel.reserve(channel.endpoint, static_cast<std::size_t>(bytes)));
  }

  // Packs part of a message into what `reserve` returned.
  void fill(std::byte* room, const Buffer& from, Count offset, Count bytes) const {
    constexpr Count worth_a_call = 2048;
    if (bytes < worth_a_call) return pack(from, offset, {room, static_cast<std::size_t>(bytes)});
    fill_long(room, from, offset, bytes);
  }
  void fill_long(std::byte* room, const Buffer& from, Count offset, Count bytes) const;

  template <class Header>
  void commit(FrameKind kind, const Header& header, Count bytes) const {
    channel.commit(channel.endpoint, static_cast<std::uint32_t>(kind), frame_header(header),
                   static_cast<std::size_t>(bytes));
  }

  // The frame may wait for the next one, or for the next look at a request.
  template <class Header>
  void commit_lazily(FrameKind kind, const Header& header, Count bytes, bool more_follows) const {
    if (channel.commit_lazily == nullptr) return commit(kind, header, bytes);
    channel.commit_lazily(channel.endpoint, static_cast<std::uint32_t>(kind), frame_header(header),
                          static_cast<std::size_t>(bytes), more_follows);
  }

  // Sends a frame with no payload, now or as soon as there is room.
  void send_control(FrameKind kind, tessera_frame_header header);

  // It has died: nothing more goes to it, and nothing that it has begun to send will be finished.
  void bury();

  // An eager message from this peer has been received, so it may send more.
  void refund(Count message_bytes) {
    owed += credit_for(message_bytes);
    if (owed >= refund_batch) [[unlikely]]
      send_control(FrameKind::credit, frame_header(Credit{std::exchange(owed, 0)}));
  }

  btl::Channel channel;
  Count largest_whole;  // The longest message that goes as one frame.
  Count credit;         // Bounds what this process may heap up in the peer's unexpected queue.
  bool is_buried = false;
  bool is_lost = false;  // A transport knows that it has exited.
  bool busy = false;     // Something below waits to go out.

  Request* in_direct_frame = nullptr;  // Its current piece must be finished before any other frame.
  std::list<ControlFrame> controls;
  SendLine backlog;  // Their envelopes, or the rest of their eager data, have yet to go.
  SendLine streams;  // Accepted, with data yet to go.

  // Where the continuations of the peer's current eager message go: to the receive, once there is one. The
  // message lasts until the last of them, since a btl may be filling it.
  Request* receiving = nullptr;
  Ref<Message> filling;

  Count owed = 0;
  Count refund_batch;
};

// Makes room for the job's peers, once.
void prepare_peers(Rank job_size);

namespace detail {
inline constinit std::span<Peer*> peers;  // By rank in the job.
Peer& find_or_make_peer(Process process);
}  // namespace detail

// Throws if no transport reaches the process.
inline Peer& peer_of(Process process) {
  Peer* peer = process < detail::peers.size() ? detail::peers[process] : nullptr;
  return peer != nullptr ? *peer : detail::find_or_make_peer(process);
}

// Null if the two have never talked.
Peer* find_peer(Process process);

// Of another job. Nothing may refer to it any more.
void forget_peer(Process stranger);

}  // namespace tessera

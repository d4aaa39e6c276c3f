// All that passes between this process and one peer: greetings, frames in both directions, and close frames.
//
// No frame goes out before the peer's greeting has come, so a send that looks complete never waits for a
// connection. Before a process exits, the handshake of closing.hpp proves that all has arrived.
#pragma once

#include <cstring>
#include <tessera/btl.hpp>
#include <tessera/packets/burst.hpp>
#include <tessera/packets/closing.hpp>
#include <tessera/packets/inbox.hpp>
#include <tessera/packets/outbox.hpp>
#include <tessera/sockets/handshake.hpp>

namespace tessera::plugin::packets {

inline const tessera_job_services& job() { return *services().job; }

// Proves to `to` that the sender knows its secret. Between jobs, the receiver's secret is used.
inline std::uint64_t ticket(std::uint64_t sender_name, tessera_process to) {
  constexpr std::uint64_t protocol_mark = 0x000000046b636150;  // "Pack", and the version of the format.
  const sockets::Credentials receiver{protocol_mark, job().secret_of(to), job().name_of(to)};
  return receiver.proof(sockets::Role::client, sender_name);
}

// Counts of greetings and of the runtime's frames.
struct Traffic {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

class Connection final : public tessera_btl_endpoint {
 public:
  Connection(const tessera_btl_host& host, PacketPool& pool, Traffic& traffic, tessera_process peer,
             Link link)
      : tessera_btl_endpoint{},
        outbox{pool, link, ticket(job().name_of(job().self()), peer)},
        inbox{ticket(job().name_of(peer), job().self())},
        host_{host},
        fabric_{pool.fabric},
        traffic_{traffic},
        peer_{peer} {
    eager_limit = pool.limits.eager_limit;
    // So that a message's first piece can share a packet with its header frame.
    constexpr std::size_t headroom = 128;
    smallest_fragment = largest_fragment = pool.limits.packet_bytes - headroom;
    memory_kinds = pool.limits.takes_device_memory ? TESSERA_MEMORY_DEVICE : 0;
    smallest_bulk = std::max<std::size_t>(pool.limits.smallest_bulk, 1);
  }

  void greet(std::uint32_t slot) {
    outbox.greet({job().name_of(job().self()), slot});
    ++traffic_.sent;
  }

  void on_greeting(const Greeting& greeting) {
    if (lost_ || std::exchange(greeted_, true)) return;
    outbox.set_slot(static_cast<std::uint32_t>(greeting.slot));
    ++traffic_.received;
  }

  bool is_open() {
    if (!open_) [[unlikely]]
      open_ = greeted_ && !forgotten_ && outbox.is_idle();
    return open_;
  }

  void on_packet(std::uint64_t sequence, Data frames) {
    if (forgotten_) return;
    inbox.accept(sequence, frames, [this](Prefix prefix, tessera_frame_header header, const void* payload) {
      on_frame(prefix, header, payload);
    });
  }

  void append(std::uint32_t kind, tessera_frame_header header, std::size_t bytes) {
    const bool is_dispensable = closing_.is_dispensable(kind);
    if (!is_dispensable) closing_.on_frame();
    ++traffic_.sent;
    outbox.append(prefix_of(kind, bytes, is_dispensable), header);
  }

  bool is_idle() const {
    return lost_ || (outbox.is_idle() && !closing_.owes_answers() && error() == nullptr);
  }

  bool advance() {
    if (forgotten_) return false;
    const bool worked = outbox.advance();
    if (closing_.owes_answers()) send_close_frames(false);
    report_error();
    return worked;
  }

  void report_error() {
    if (error() != nullptr) give_up(error());
  }

  bool settle() {
    if (lost_) return true;
    send_close_frames(true);
    return closing_.may_exit(outbox.is_idle(), fabric_.now());
  }

  void give_up(const char* reason) {
    if (!std::exchange(lost_, true)) host_.lost(&host_, peer_, closing_.peer_may_exit() ? nullptr : reason);
  }

  // The peer has ended. The connection stays, since the network may still point to its packets.
  void forget() {
    lost_ = forgotten_ = true;
    open_ = false;
    outbox.discard();
    inbox.discard();
  }

  Outbox outbox;
  Inbox inbox;
  Burst burst;
  bool watched = false;  // It is in the list of connections that progress advances.

 private:
  static Prefix prefix_of(std::uint32_t kind, std::size_t bytes, bool is_dispensable) {
    return {static_cast<std::uint32_t>(bytes), kind, is_dispensable, 0, 0};
  }

  const char* error() const { return inbox.error() != nullptr ? inbox.error() : outbox.error(); }

  // A close frame that finds no room stays due.
  void send_close_frames(bool is_leaving) {
    while (const std::optional<CloseFrame> frame = closing_.due(is_leaving)) {
      if (!is_open() || outbox.reserve(0) == nullptr) break;
      outbox.append(prefix_of(static_cast<std::uint32_t>(*frame), 0, false), {});
      closing_.on_sent(*frame, fabric_.now());
    }
    outbox.dispatch();
  }

  [[gnu::noinline]] void on_close_frame(CloseFrame frame) { closing_.on_received(frame, fabric_.now()); }

  void on_frame(Prefix prefix, tessera_frame_header header, const void* payload) {
    if (prefix.kind >= TESSERA_BTL_FIRST_OWN_KIND) [[unlikely]]
      return on_close_frame(static_cast<CloseFrame>(prefix.kind));
    ++traffic_.received;
    if (!prefix.is_dispensable) closing_.on_frame();
    host_.deliver(&host_, peer_, prefix.kind, header, payload, prefix.bytes);
  }

  const tessera_btl_host& host_;
  const Fabric& fabric_;
  Traffic& traffic_;
  tessera_process peer_;
  bool greeted_ = false;
  bool open_ = false;
  bool lost_ = false;
  bool forgotten_ = false;
  CloseHandshake closing_{job().tolerates_faults() != 0};
};

}  // namespace tessera::plugin::packets

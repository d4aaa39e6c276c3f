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
  constexpr std::uint64_t protocol_mark = 0x000000036b636150;  // "Pack", and the version of the format.
  const sockets::Credentials receiver{protocol_mark, job().secret_of(to), job().name_of(to)};
  return receiver.proof(sockets::Role::client, sender_name);
}

// Counts of greetings and of the runtime's frames.
struct Traffic {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

class Connection final : public tessera_btl_endpoint, Inbox::Reader {
 public:
  Connection(const tessera_btl_host& host, PacketPool& pool, Traffic& traffic, tessera_process peer,
             Link link)
      : tessera_btl_endpoint{},
        outbox{pool, link, ticket(job().name_of(job().self()), peer)},
        inbox{pool.fabric, *this, ticket(job().name_of(peer), job().self())},
        host_{host},
        fabric_{pool.fabric},
        traffic_{traffic},
        peer_{peer} {
    eager_limit = pool.limits.eager_limit;
    // So that a message's first piece can share a packet with its header frame.
    constexpr std::size_t headroom = 128;
    smallest_fragment = largest_fragment = pool.limits.packet_bytes - headroom;
    smallest_direct = std::max(pool.limits.smallest_direct, eager_limit + 1);
    largest_direct = packets::largest_direct;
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
      open_ = greeted_ && outbox.is_idle();
    return open_;
  }

  void append(std::uint32_t kind, tessera_frame_header header, std::size_t bytes) {
    if (closing_.is_dispensable(kind)) [[unlikely]] {
      kind |= dispensable;
    } else {
      closing_.on_frame();
    }
    ++traffic_.sent;
    outbox.append(kind, header, bytes);
  }

  bool send_directly(std::uint32_t kind, tessera_frame_header header, Data payload) {
    if (!is_open() || !outbox.send_directly(kind, header, payload)) return false;
    closing_.on_frame();
    ++traffic_.sent;
    return true;
  }

  bool is_idle() const {
    return lost_ || (outbox.is_idle() && inbox.is_idle() && !closing_.owes_answers() && error() == nullptr);
  }

  bool advance() {
    bool worked = outbox.advance();
    worked |= inbox.advance();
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

  Outbox outbox;
  Inbox inbox;
  Burst burst;
  bool watched = false;  // It is in the list of connections that progress advances.

 private:
  const char* error() const { return inbox.error() != nullptr ? inbox.error() : outbox.error(); }

  // A close frame that finds no room stays due.
  void send_close_frames(bool is_leaving) {
    while (const std::optional<CloseFrame> frame = closing_.due(is_leaving)) {
      if (!is_open() || outbox.reserve(0) == nullptr) break;
      outbox.append(static_cast<std::uint32_t>(*frame), {}, 0);
      closing_.on_sent(*frame, fabric_.now());
    }
    outbox.dispatch();
  }

  void on_frame(const Prefix& prefix, const void* payload) override {
    const std::uint32_t kind = prefix.kind & ~dispensable;
    if (kind >= TESSERA_BTL_FIRST_OWN_KIND) [[unlikely]]
      return closing_.on_received(static_cast<CloseFrame>(kind), fabric_.now());
    ++traffic_.received;
    if ((prefix.kind & dispensable) == 0) closing_.on_frame();
    host_.deliver(&host_, peer_, kind, prefix.header, payload, prefix.bytes);
  }

  void* place_for(const Prefix& prefix) override {
    return host_.place(&host_, peer_, prefix.kind, prefix.header, prefix.bytes);
  }

  const tessera_btl_host& host_;
  const Fabric& fabric_;
  Traffic& traffic_;
  tessera_process peer_;
  bool greeted_ = false;
  bool open_ = false;
  bool lost_ = false;
  CloseHandshake closing_{job().tolerates_faults() != 0};
};

}  // namespace tessera::plugin::packets

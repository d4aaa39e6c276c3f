// Decides when a process may exit without losing frames to or from one peer.
//
// A network that resends lost packets stops doing so when their sender exits, so only the peer can tell that
// all has arrived. Three frames, which follow all earlier ones in order, close each direction:
//
//   close     "I may exit from now on, unless another frame passes between us."
//   receipt   "Your close frame has come." A close frame of one's own goes before it.
//   release   "Your receipt has come."
//
// Some frame is the last, and can be lost. So each wait for a peer that may have exited has a limit.
#pragma once

#include <chrono>
#include <optional>
#include <tessera/packets/format.hpp>

namespace tessera::plugin::packets {

class CloseHandshake {
 public:
  // How long a process waits for a release, so that the network can resend its receipt. It is also the wait
  // for a peer with which it has exchanged no frame, and which may have exited before seeing its greeting.
  static constexpr std::chrono::milliseconds linger{1000};
  // How long it waits for the receipt of a peer that has sent its close frame. That expires only if the
  // network was down for all of the peer's linger.
  static constexpr std::chrono::seconds patience{30};

  explicit CloseHandshake(bool tolerates_faults) : tolerates_faults_{tolerates_faults} {}

  bool peer_may_exit() const { return peer_may_exit_; }
  bool owes_answers() const { return receipts_owed_ > 0 || owes_release_; }

  // A frame for a peer that has sent its close frame shows that the peer has opened another session, unless
  // it is a notice. With fault tolerance, a session's last agreements also send messages that the peer may
  // not need.
  bool is_dispensable(std::uint32_t kind) const {
    return peer_may_exit_ && (TESSERA_BTL_IS_NOTICE(kind) || (tolerates_faults_ && !has_settled_));
  }

  // For each of the runtime's frames, sent or received, that is not dispensable.
  void on_frame() {
    has_carried_frames_ = true;
    owes_close_ = true;
    peer_may_exit_ = false;
  }

  // The frame to send next, if any.
  std::optional<CloseFrame> due(bool is_leaving) const {
    if (owes_close_ && (is_leaving || receipts_owed_ > 0)) return CloseFrame::close;
    if (receipts_owed_ > 0) return CloseFrame::receipt;
    if (owes_release_) return CloseFrame::release;
    return std::nullopt;
  }

  void on_sent(CloseFrame frame, Clock::time_point now) {
    waiting_since_.reset();
    if (frame == CloseFrame::close) {
      owes_close_ = false;
      ++receipts_awaited_;
      sent_close_at_ = now;
    } else if (frame == CloseFrame::receipt) {
      --receipts_owed_;
      awaits_release_ = true;
    } else {
      owes_release_ = false;
    }
  }

  void on_received(CloseFrame frame, Clock::time_point now) {
    waiting_since_.reset();
    if (frame == CloseFrame::close) {
      peer_may_exit_ = true;
      has_settled_ = false;
      ++receipts_owed_;
    } else if (frame == CloseFrame::receipt) {
      --receipts_awaited_;
      // A peer that may have stopped lingering gets nothing, since UCX aborts if a packet finds no receiver.
      owes_release_ = receipts_owed_ > 0 || now - sent_close_at_ < linger / 2;
    } else {
      awaits_release_ = false;
    }
  }

  bool may_exit(bool all_packets_have_gone, Clock::time_point now) {
    has_settled_ = has_waited_enough(all_packets_have_gone, now);
    return has_settled_;
  }

 private:
  bool has_waited_enough(bool all_packets_have_gone, Clock::time_point now) {
    const bool all_has_arrived = !owes_close_ && receipts_awaited_ == 0;
    const bool needs_receipt = has_carried_frames_ && !all_has_arrived;
    if (needs_receipt && !peer_may_exit_) return false;
    if (all_has_arrived && all_packets_have_gone && !awaits_release_ && !owes_answers()) return true;
    if (!waiting_since_) waiting_since_ = now;
    return now - *waiting_since_ >= (needs_receipt ? patience : linger);
  }

  bool tolerates_faults_;
  bool has_carried_frames_ = false;
  bool owes_close_ = true;  // Even without frames, since the peer may be about to send one.
  bool peer_may_exit_ = false;
  bool has_settled_ = false;  // Since the peer's last close frame.
  bool owes_release_ = false;
  bool awaits_release_ = false;
  int receipts_owed_ = 0;
  int receipts_awaited_ = 0;
  Clock::time_point sent_close_at_;
  std::optional<Clock::time_point> waiting_since_;
};

}  // namespace tessera::plugin::packets

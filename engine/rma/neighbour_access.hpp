// Operations on the private memory of a target on this host, which need no help from that target.
//
// A system call costs many times what the target would need, so a batch is first laid out in the origin's
// outbox. If the target does not claim the batch at once, the origin carries it out itself, through smsc.
#pragma once

#include "engine/rma/window.hpp"

namespace tessera::rma {

class NeighbourAccess {
 public:
  using Bytes = std::span<const std::byte>;

  NeighbourAccess(Window& window, Rank target);

  // Returns the batch's answer, which lasts until the next call on any target; or nothing, having done
  // nothing, if the batch must go as a message.
  std::optional<Bytes> carry_out(Bytes batch, Count answer_bytes, const BatchTraits& traits);

  // The same for a transfer to or from one run. Returns an error class.
  std::optional<int> transfer_long(Direction direction, const Buffer& buffer, Count offset);

 private:
  bool works();
  bool offers(Count offset, Count bytes) const;
  bool knows_attached_memory();
  std::optional<Bytes> have_target_carry_out(Bytes batch, Count runs);
  std::optional<Bytes> carry_out_alone(Bytes batch, const BatchTraits& traits);

  Window& window_;
  Rank rank_;
  const Target& target_;
  Control& control_;
  Peer& peer_;
  PrivateMemory memory_;
  AttachedMemory attached_;
  // While the control's `calls_in_vain` has this value, the target has not yet received the last outbox
  // message, and so is not making progress.
  std::optional<std::uint32_t> absent_at_;
};

}  // namespace tessera::rma

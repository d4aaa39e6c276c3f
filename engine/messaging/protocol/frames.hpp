// The frames of the point-to-point protocols.
//
// An eager message travels at once: as one `eager` frame, or as an `eager_head` and its `eager_fragment`s. It
// costs the sender credit, which returns when the message is received. All others go by rendezvous: a
// `request_to_send` carries the envelope, the receiver answers `clear_to_send` when a receive has matched,
// and the data follows in `data` frames.
//
// A request to send may bring a short message along, or offer a long one: to be read in place, or to be taken
// in a bulk transfer of the btl. A receiver that has taken the data that way clears 0 bytes. One that reads
// the rest of an offer after it has cleared all says `overtaken`, and drops that receive's frames until the
// sender answers `stopped`.
#pragma once

#include <tessera/btl.h>

#include <array>
#include <bit>

#include "engine/messaging/protocol/envelope.hpp"
#include "frameworks/accelerator/mappings.hpp"
#include "frameworks/smsc/smsc.hpp"
#include "runtime/shared_heap.hpp"

namespace tessera {

// Each comment names the frame's header, and then its payload.
enum class FrameKind : std::uint32_t {
  eager,               // Envelope; the message.
  eager_head,          // Envelope; an Announcement. No envelope comes before the message's last fragment.
  eager_fragment,      // Fragment; part of the message.
  request_to_send,     // Envelope; an Announcement.
  clear_to_send,       // Clearance.
  data,                // Fragment; part of the message.
  credit,              // Credit.
  cancel,              // Cancellation. No answer comes if the request to send has been matched.
  cancelled,           // Cancellation.
  revocation,          // Revocation.
  exclusion,           // Nothing. Some process counts the receiver as dead, so it must die.
  request_with_key,    // Envelope; an Announcement and a BulkKey.
  request_with_data,   // Envelope; an Announcement and the message.
  request_with_offer,  // Envelope; an Announcement and an Offer.
  overtaken,           // Clearance, of which only `receive` counts.
  stopped,             // The same.
  receipt,             // Receipt. Under --check: a receive has matched a message whose note asked to be told.
  request_from_device,  // Envelope; an Announcement and a DeviceOffer.
  send_failed,          // Clearance, of which only `receive` counts. The sender's device gives no more data.
};
static_assert(TESSERA_BTL_IS_NOTICE(static_cast<std::uint32_t>(FrameKind::credit)) &&
              TESSERA_BTL_IS_NOTICE(static_cast<std::uint32_t>(FrameKind::revocation)));

// A request's index in its own process.
using RequestId = std::uint32_t;

struct Announcement {
  Count bytes;
  RequestId send;
  std::uint32_t bulk_btl;  // Channel::bulk_btl if the data is offered in a bulk transfer, and otherwise 0.
};

using BulkKey = std::array<std::uint64_t, 4>;

// Where a neighbour finds a contiguous message. With its Announcement it fits one slot of btl/sm.
class Offer {
 public:
  Offer() = default;
  explicit Offer(runtime::HeapPlace place) : address_{place.offset}, witness_{0, place.segment} {}
  // The witness is the send's own, and has another value for each offer.
  Offer(const void* start, smsc::Witness witness)
      : address_{reinterpret_cast<std::uintptr_t>(start)}, witness_{witness} {}

  explicit operator bool() const { return witness_.value != 0; }
  bool is_in_heap() const { return witness_.address == 0; }

  runtime::HeapPlace place() const { return {witness_.value, address_}; }
  std::uint64_t address() const { return address_; }
  smsc::Witness witness() const { return witness_; }

 private:
  std::uint64_t address_ = 0;
  smsc::Witness witness_{};
};

// The first bytes of a message, by which its receiver sees that a direct way from or to a device works.
using Sample = std::array<std::byte, 16>;

// How to take a contiguous message straight from a device's memory: in a bulk transfer if the Announcement
// says so, and otherwise by mapping its allocation.
struct DeviceOffer {
  BulkKey key;
  accelerator::SharedAllocation allocation;
  std::uint64_t offset;  // In the allocation.
  std::uint64_t has_sample;
  Sample sample;
};

struct Fragment {
  Count offset;
  std::uint64_t receive;
};

struct Clearance {
  Count bytes;  // Fewer than announced if the receive's buffer is short.
  RequestId send;
  RequestId receive;
};

struct Credit {
  enum class Purpose : std::uint64_t { refund, request, grant };  // A grant of 0 bytes is a refusal.

  Count bytes;
  Purpose purpose = Purpose::refund;
};

struct Cancellation {
  std::uint64_t send;
  std::uint64_t unused = 0;
};

struct Receipt {
  std::uint64_t number;
  std::uint64_t unused = 0;
};

struct Revocation {
  // A receiver that lacks the communicator cannot pass the news on, and so refuses a frame that asks it to.
  enum class Purpose : std::uint64_t { tell, ask_to_pass_on, refuse };

  ContextId context;
  Purpose purpose = Purpose::tell;
};

template <class Header>
tessera_frame_header frame_header(const Header& header) {
  return std::bit_cast<tessera_frame_header>(header);
}

// What an eager message costs: about the memory that it takes while it is unexpected.
constexpr Count credit_for(Count bytes) { return bytes + 224; }

}  // namespace tessera

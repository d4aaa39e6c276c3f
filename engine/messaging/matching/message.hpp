#pragma once

#include <cstring>
#include <memory>

#include "engine/messaging/matching/match_queue.hpp"
#include "engine/messaging/protocol/frames.hpp"
#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

struct Peer;

// A message that came before its receive. After a matched probe it is also the user's MPI_Message.
class Message : public ListHook, public Object {
 public:
  static constexpr HandleKind<MPI_Message> handles{0x128, 0x129, MPI_ERR_ARG, "message", "MPI_MESSAGE_NULL"};

  // Stands for MPI_MESSAGE_NO_PROC.
  Message() : offer_{} {}

  // An eager message, with room for its data.
  Message(Peer& from, const Envelope& envelope, Count bytes) : envelope{envelope}, from{&from}, bytes{bytes} {
    if (bytes > Count{sizeof short_data_}) long_data_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
  }

  // A request to send. The data is still with the sender.
  Message(Peer& from, const Envelope& envelope, const Announcement& announced, const Offer& offer)
      : envelope{envelope},
        from{&from},
        bytes{announced.bytes},
        is_rendezvous{true},
        send{announced.send},
        bulk_btl{announced.bulk_btl},
        offer_{offer} {}

  // The same, with the data offered in a bulk transfer.
  Message(Peer& from, const Envelope& envelope, const Announcement& announced, const BulkKey& key)
      : Message{from, envelope, announced, Offer{}} {
    bulk_key_ = key;
  }

  // The same, from a device's memory.
  Message(Peer& from, const Envelope& envelope, const Announcement& announced, const DeviceOffer& offer)
      : Message{from, envelope, announced, offer.key} {
    long_data_ = std::make_unique_for_overwrite<std::byte[]>(sizeof offer);
    std::memcpy(long_data_.get(), &offer, sizeof offer);
  }

  std::byte* data() { return long_data_ ? long_data_.get() : short_data_; }

  // Of a rendezvous. It has a key if `bulk_btl` is set, and otherwise an offer.
  Announcement announcement() const { return {bytes, send, bulk_btl}; }
  const Offer& offer() const { return offer_; }
  const BulkKey& bulk_key() const { return bulk_key_; }
  bool has_device_offer() const { return long_data_ != nullptr; }
  DeviceOffer device_offer() const {
    DeviceOffer offer{};
    std::memcpy(&offer, long_data_.get(), sizeof offer);
    return offer;
  }

  Envelope envelope;
  MatchLinks<Message, wildcard_combinations> links;
  Peer* from = nullptr;
  Count bytes = 0;
  Count arrived = 0;
  bool is_rendezvous = false;
  RequestId send = 0;  // This and the next are a rendezvous's Announcement.
  std::uint32_t bulk_btl = 0;
  Ref<Communicator> communicator;  // Known once a probe has matched it.

 private:
  std::unique_ptr<std::byte[]> long_data_;
  union {
    std::byte short_data_[32];
    Offer offer_;
    BulkKey bulk_key_;
  };
};

}  // namespace tessera

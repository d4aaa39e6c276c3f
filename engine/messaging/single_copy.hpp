// A long message between neighbours may be read in place, by the receiver alone.
//
// If it lies in the sender's shared heap, it always is. Otherwise smsc reads it where that is measured to be
// faster than two copies, or where the frames do not come because the sender computes: the receiver then
// overtakes them, from the message's end.
#pragma once

#include <chrono>
#include <deque>

#include "engine/messaging/peer.hpp"
#include "engine/messaging/protocol/copy_costs.hpp"

namespace tessera {

class SingleCopy {
 public:
  explicit SingleCopy(Worker& worker) : worker_{worker} {}

  // The sender's side. The offer is empty if the message cannot be read in place.
  Offer offer(const Peer& to, Request& send);
  void note_offer_sent() { ++unanswered_offers_; }
  void note_answer(const Request& send) { unanswered_offers_ -= send.witness != 0 ? 1 : 0; }

  // For a receive that has matched. Returns true if it has read the whole message. Otherwise the caller asks
  // for frames, and then calls `watch`, since they may yet be overtaken.
  bool take(Request& receive, Peer& from, const Offer& offer);
  void watch(const Request& receive, Peer& from, const Offer& offer);

  // Stores a fragment of a receive whose `offer_number` is set.
  template <class Store>
  void store_fragment(const Request& receive, Count bytes, Store store) {
    ++fragments_stored_;
    if (receive.offer_number != trial_.offer_number) return store();
    const Clock::time_point start = Clock::now();
    store();
    note_time(receive, bytes, Clock::now() - start);
  }

  // Ends a receive that has overtaken its frames.
  static void finish_overtaking(Request& receive, Peer& from);

  runtime::HeapMappings heap_mappings;

 private:
  class Overtaking;
  using Clock = std::chrono::steady_clock;

  struct Pending {
    bool is_over() const;

    RequestId receive;
    std::uint64_t number;
    Peer* from;
    Offer offer;
  };

  struct Trial {
    std::uint64_t offer_number = 0;
    Count bytes = 0;
    Clock::duration time{};
  };

  static bool read(const Request& receive, Peer& from, const Offer& offer, Count offset, Count bytes);
  void note_time(const Request& receive, Count bytes, Clock::duration time);

  Worker& worker_;
  CopyCosts costs_;
  Trial trial_;
  int unanswered_offers_ = 0;
  std::uint32_t offers_made_ = 0;
  std::uint64_t offers_taken_ = 0;
  std::uint64_t fragments_stored_ = 0;
  std::deque<Pending> pending_;
  bool is_watching_ = false;  // An Overtaking is under way.
};

}  // namespace tessera

// Moves interleaved data through aggregators, a round at a time, without ever waiting.
//
// In a round each rank tells the aggregators whose windows its range touches which stripes of them it has.
// The data then travels straight between the ranks' buffers and its places in the windows, and each window is
// read or written in as few calls as its holes allow. A rank that fails goes on taking part.
#pragma once

#include "engine/collective/error_allreduce.hpp"
#include "engine/io/plan.hpp"
#include "engine/io/stripes.hpp"
#include "engine/io/transfer.hpp"

namespace tessera::io {

class TwoPhase {
 public:
  // Gets the buffers, so that no rank runs out of memory for them after the others have begun.
  TwoPhase(const File& file, Transfer& transfer);

  void begin(const Plan& plan, std::vector<Claim> claims);
  Activity::Step advance();

  const Failure& failure() const { return failure_; }

 private:
  using Phase = void (TwoPhase::*)();

  // This rank's part of one aggregator's window.
  struct Piece {
    Rank aggregator;
    Count position;
    Stripes stripes{};
    Count stripe_count = 0;
    std::span<std::byte> data{};
  };

  void begin_round();
  void receive_stripes();
  void move_data();
  void end_round();

  void cut_pieces();
  void offer(const Piece& piece);
  void expect_clients();
  void read_window();
  void write_window();

  void send(const Buffer& buffer, Rank to, Tag tag);
  void receive(const Buffer& buffer, Rank from, Tag tag, std::vector<Ref<Request>>& requests);
  template <class Function>
  void unless_failed(Function function);

  const File& file_;
  Communicator& communicator_;
  Transfer& transfer_;
  Count place_among_aggregators_;  // Their number, if it is none of them.
  std::unique_ptr<std::byte[]> window_bytes_;
  std::unique_ptr<std::byte[]> stage_;  // If the data is not in place.

  Plan plan_{};
  std::vector<Claim> claims_;
  Count round_ = 0;
  Count position_ = 0;
  Phase next_ = nullptr;
  Failure failure_;

  std::vector<Piece> pieces_;
  Range window_;
  std::vector<Rank> clients_;  // Those whose ranges touch the window. The next two have an entry for each.
  std::vector<Count> stripe_counts_;
  std::vector<Stripes> parts_;

  std::vector<Ref<Request>> for_phase_;  // What the next phase needs,
  std::vector<Ref<Request>> for_round_;  // and what must be over when the round ends.
};

}  // namespace tessera::io

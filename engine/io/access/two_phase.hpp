// Moves interleaved data through aggregators, a round at a time, without ever waiting.
//
// First each rank tells its range to the aggregators that it concerns, and a sum tells them how many will.
// In a round each rank tells the aggregators whose windows its range touches which runs of them it accesses.
// The data then travels straight between the ranks' buffers and its places in the windows, and each window is
// read or written in as few calls as its holes allow. A rank that fails goes on taking part.
#pragma once

#include "engine/collective/error_allreduce.hpp"
#include "engine/io/access/plan.hpp"
#include "engine/io/access/run_list.hpp"
#include "engine/io/access/transfer.hpp"

namespace tessera::io {

class TwoPhase {
 public:
  // Allocates the buffers, so that no rank runs out of memory for them after the others have begun.
  TwoPhase(const File& file, Transfer& transfer);

  void begin(const Plan& plan, Range own_offsets);
  Activity::Step advance();

  const Failure& failure() const { return failure_; }

 private:
  using Phase = void (TwoPhase::*)();

  struct Client {
    Rank rank;
    Range offsets;
  };

  // This rank's part of one aggregator's window.
  struct Piece {
    Rank aggregator;
    Count position;
    RunList run_list{};
    Count list_length = 0;
    std::span<std::byte> data{};
  };

  void exchange_ranges();
  void begin_rounds();
  void begin_round();
  void receive_run_lists();
  void move_data();
  void end_round();

  void cut_pieces();
  void send_piece(const Piece& piece);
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
  Count place_among_aggregators_;  // The number of aggregators, if this rank is not one.
  std::unique_ptr<std::byte[]> window_bytes_;
  std::unique_ptr<std::byte[]> stage_;  // If the data is not in place.

  Plan plan_{};
  Client own_{};
  std::vector<Count> client_counts_;  // By aggregator.
  std::vector<Client> all_clients_;   // Of this aggregator, in any round.
  Count round_ = 0;
  Count position_ = 0;
  Phase next_ = nullptr;
  Failure failure_;

  std::vector<Piece> pieces_;
  Range window_;
  // The ranks whose ranges touch the window. The next two have an entry for each.
  std::vector<Rank> clients_;
  std::vector<Count> list_lengths_;
  std::vector<RunList> parts_;

  std::vector<Ref<Request>> for_phase_;  // These must complete before the next phase.
  std::vector<Ref<Request>> for_round_;  // These must complete before the round ends.
};

}  // namespace tessera::io

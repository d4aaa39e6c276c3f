// One process's part in the agreements of one communicator.
//
// The lowest live rank coordinates. Each process sends the coordinator a ballot, and sends it again whenever
// a death makes another rank the lowest. The coordinator sends the decision to all. A dead coordinator may
// have told only some, so decisions are remembered: its successor queries the ranks from which it has no
// ballot, and adopts their decision if they have one. Messages from a process that is known to be dead are
// ignored, so a process that has sent a successor its ballot accepts no older decision.
//
// Each process sends the decider a receipt for the decision. Once all have, the decider releases it, and it
// is forgotten. If the decider dies before that, the decision is kept until the next agreement.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "engine/agreement/message.hpp"
#include "engine/messaging/worker.hpp"

namespace tessera {

class AgreementState {
 public:
  void begin(Communicator& everyone, AgreementMessage ballot);

  // Gives the decision of an agreement that has begun here, once.
  std::optional<AgreementMessage> advance(std::uint64_t number);
  bool is_open(std::uint64_t number) const { return open_.contains(number); }

  // The message's data may not have arrived yet.
  void take(Ref<Message> message) { arrivals_.push_back(std::move(message)); }

  // Reads and answers messages, whether or not this process is in an agreement. Returns whether it did any.
  bool serve();

  // Whether `serve` is still to be called, even if no further message comes.
  bool needs_serving() const;

  // Whether it holds nothing that any process could still need.
  bool is_empty() const { return rounds_.empty() && early_messages_.empty() && !needs_serving(); }

  // For a process that will answer no more queries: sends the others the decisions that were never released.
  void pass_on_decisions();

  bool belongs_to(std::uint32_t session) const { return channel_ && channel_->session() == session; }

 private:
  struct Round {
    std::map<Rank, AgreementMessage> ballots;  // This process's own is there once it has begun.
    std::optional<AgreementMessage> decision;
    Rank coordinator = MPI_UNDEFINED;  // The rank that has this process's ballot.
    std::set<Rank> missing_receipts;
    bool is_released = false;
  };

  bool read_arrivals();
  void on_message(Rank sender, const AgreementMessage& message);
  void adopt(Round& round, const AgreementMessage& decision);
  void work_on(Round& round);
  void decide(Round& round, AgreementMessage decision);
  bool release_if_due(Round& round);
  bool awaits_release(const Round& round) const;

  void send(Rank to, const AgreementMessage& message);
  void send_to_all(const AgreementMessage& message);
  Failures& failures() const { return channel_->worker().failures; }
  bool is_dead_rank(Rank rank) const;
  std::set<Rank> dead_ranks() const;

  Ref<Communicator> channel_;  // Null until this process begins an agreement.
  std::map<std::uint64_t, Round> rounds_;
  std::set<std::uint64_t> open_;  // Begun here, with the decision not yet given out.
  std::uint64_t next_number_ = 0;
  std::list<Ref<Message>> arrivals_;
  std::vector<std::pair<Rank, AgreementMessage>>
      early_messages_;               // Messages that came before `channel_` existed.
  std::vector<Ref<Request>> sends_;  // Under way.
};

}  // namespace tessera

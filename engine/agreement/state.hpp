// One process's part in the agreements of one communicator.
//
// Ballots are merged on their way up the tree of overlays.hpp, the root decides, and each process answers the
// ballots that it got with the decision. Whenever a death gives a process a new parent, it reports again.
//
// So a process has a decision only if all its live ancestors have it. A new root therefore learns of any
// earlier decision from the processes that it adopts, which report a receipt in place of a ballot. Messages
// from a process that is known to be dead are ignored, so one that has reported to a new root accepts no
// older decision.
//
// Receipts go up in the same way, and tell the root that all have the decision. It then releases it. A
// process may exit once it is released, and could then not repeat the release for the children of a process
// that dies. So the release spreads over the graph of overlays.hpp, and each process stays until its
// neighbours have it too.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "engine/agreement/message.hpp"
#include "engine/messaging/protocol/overlays.hpp"
#include "engine/messaging/worker.hpp"

namespace tessera {

// Whether some member might outlive another's death. All give the same answer, though only some of their jobs
// may tolerate faults.
bool may_lose_members(Communicator& communicator);

class AgreementState {
 public:
  void begin(Communicator& everyone, const AgreementMessage& ballot);

  // Gives the decision of an agreement that has begun here, once.
  std::optional<AgreementMessage> take_decision(std::uint64_t number);
  bool is_open(std::uint64_t number) const;

  // The message's data may not have arrived yet.
  void take(Ref<Message> message) { arrivals_.push_back(std::move(message)); }

  // Reads messages, and sends what is due. Returns whether it did any.
  bool serve();

  // Whether `serve` is still to be called, even if no further message comes.
  bool needs_serving() const;

  // Whether it holds nothing that any process could still need.
  bool is_empty() const { return rounds_.empty() && early_ballots_.empty() && !needs_serving(); }

  bool belongs_to(std::uint32_t session) const { return channel_ && channel_->session() == session; }

 private:
  struct Round {
    enum class Stage { unbegun, voting, decided, released, finished };

    Stage stage = Stage::unbegun;
    bool is_open = false;                    // It has begun here, and its decision has not been given out.
    std::optional<AgreementMessage> ballot;  // All that have come, merged.
    std::optional<AgreementMessage> decision;
    std::optional<Rank> reported_to;  // The parent that has this stage's report.
    std::set<Rank> voters;            // Those whose ballots have yet to be answered.
    std::set<Rank> receipts;
    std::set<Rank> releases;
    std::vector<Rank> neighbours;
  };

  bool read_arrivals();
  void on_message(Rank sender, const AgreementMessage& message);
  static void add_ballot(Round& round, const AgreementMessage& ballot);
  static void adopt(Round& round, AgreementMessage decision);

  void note_deaths();
  void work_on(Round& round);
  void vote(Round& round);
  void acknowledge(Round& round);
  void release(Round& round);
  bool have_all_children(const std::set<Rank>& senders) const;
  void report(Round& round, const AgreementMessage& message);

  Ref<Request> send(Rank to, const AgreementMessage& message);
  Failures& failures() const { return channel_->worker().failures; }

  Ref<Communicator> channel_;  // Null until this process begins an agreement.
  std::map<std::uint64_t, Round> rounds_;
  std::uint64_t next_number_ = 0;

  std::optional<std::size_t> deaths_noted_;  // Counts members and other processes alike.
  std::set<Rank> dead_;
  Relatives relatives_;

  std::list<Ref<Message>> arrivals_;
  std::vector<std::pair<Rank, AgreementMessage>> early_ballots_;  // They came before `channel_` existed.
  std::vector<Ref<Request>> sends_;  // Those under way that must leave before this process does.
  bool has_worked_ = false;
};

}  // namespace tessera

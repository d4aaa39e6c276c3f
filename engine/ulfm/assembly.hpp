// One process's part in the agreements of one communicator.
//
// The lowest live rank coordinates. Each sends it a ballot, again whenever a death makes another the lowest,
// and it sends all the verdict. A dead coordinator may have told only some, so verdicts are remembered: a
// successor asks those from whom it has no ballot, and adopts their verdict if they have one. Nobody listens
// to a process that it knows to be dead, so whoever has given a successor its ballot takes no older verdict
// any more.
//
// Each process sends the decider a receipt for the verdict. Once all have, the decider releases it, and it is
// forgotten. If the decider dies before that, the verdict is kept until the next agreement.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "engine/messaging/message.hpp"
#include "engine/messaging/request.hpp"
#include "engine/ulfm/note.hpp"

namespace tessera::fault {

class Assembly {
 public:
  void begin(Communicator& everyone, Note ballot);

  // Gives the verdict of an agreement that has begun here, once.
  std::optional<Note> advance(std::uint64_t number);
  bool is_open(std::uint64_t number) const { return open_.contains(number); }

  // The message's data may be yet to come.
  void take(Ref<Message> message) { arrivals_.push_back(std::move(message)); }

  // Reads and answers messages, whether or not this process is in an agreement. Returns whether it did any.
  bool serve();

  // Whether `serve` is still to be called, even if no further message comes.
  bool needs_serving() const;

  // Whether it holds nothing that anyone could need.
  bool is_empty() const { return rounds_.empty() && early_notes_.empty() && !needs_serving(); }

  // For a process that will answer no more questions: sends the others the verdicts that were never released.
  void pass_on_verdicts();

  bool belongs_to(std::uint32_t session) const { return channel_ && channel_->session() == session; }

 private:
  struct Round {
    std::map<Rank, Note> ballots;  // This process's own is there once it has begun.
    std::optional<Note> verdict;
    Rank coordinator = MPI_UNDEFINED;  // The one that has this process's ballot.
    std::set<Rank> missing_receipts;
    bool is_released = false;
  };

  bool read_arrivals();
  void hear(Rank sender, const Note& note);
  void adopt(Round& round, const Note& verdict);
  void work_on(Round& round);
  void decide(Round& round, Note verdict);
  bool release_if_due(Round& round);
  bool awaits_release(const Round& round) const;

  void send(Rank to, const Note& note);
  void send_to_all(const Note& note);
  bool is_dead_rank(Rank rank) const;
  std::set<Rank> dead_ranks() const;

  Ref<Communicator> channel_;  // Null until this process begins an agreement.
  std::map<std::uint64_t, Round> rounds_;
  std::set<std::uint64_t> open_;  // Begun here, with the verdict not yet given out.
  std::uint64_t next_number_ = 0;
  std::list<Ref<Message>> arrivals_;
  std::vector<std::pair<Rank, Note>> early_notes_;  // Those that came while there was no channel.
  std::vector<Ref<Request>> sends_;                 // Under way.
};

}  // namespace tessera::fault

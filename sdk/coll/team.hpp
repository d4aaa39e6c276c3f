// The ranks of one collective, and the messages between them.
#pragma once

#include <tessera/coll/task.hpp>

namespace tessera::plugin {

using Rank = std::int32_t;

inline tessera_team whole_team(const tessera_communicator& communicator) {
  return {.communicator = &communicator,
          .rank = communicator.rank,
          .size = communicator.size,
          .members = nullptr};
}

class Team {
 public:
  class Exchange;

  Team(const tessera_team& team, int tag) : team_{team}, tag_{tag} {}

  Rank rank() const { return team_.rank; }
  Rank size() const { return team_.size; }
  const tessera_team& raw() const { return team_; }
  int tag() const { return tag_; }

  // Round the ring; the distance is at most the size.
  Rank ahead(Rank distance) const { return rank() + distance - (rank() + distance < size() ? 0 : size()); }
  Rank behind(Rank distance) const { return rank() - distance + (rank() < distance ? size() : 0); }

  // The same ranks, for messages that must not match this team's. A call has TESSERA_COLL_TAGS channels.
  Team on_channel(int channel) const { return {team_, tag_ + channel}; }

  // To be awaited at once. A peer may be MPI_PROC_NULL.
  Exchange send(const Buffer& buffer, Rank to) const;
  Exchange receive(const Buffer& buffer, Rank from) const;
  Exchange exchange(const Buffer& outgoing, Rank to, const Buffer& incoming, Rank from) const;

  // To be awaited later, with all_of(transfers).
  void start_send(Transfers& transfers, const Buffer& buffer, Rank to) const {
    if (to != MPI_PROC_NULL) transfers.send(team_.communicator, buffer, in_communicator(to), tag_);
  }

  void start_receive(Transfers& transfers, const Buffer& buffer, Rank from) const {
    if (from != MPI_PROC_NULL) transfers.receive(team_.communicator, buffer, in_communicator(from), tag_);
  }

  Rank in_communicator(Rank member) const {
    return team_.members != nullptr ? team_.members[member] : member;
  }

  tessera_process process(Rank member) const {
    return services().message->process(team_.communicator, in_communicator(member));
  }

  // Ranks of different jobs count as being on different hosts, since jobs may disagree on whether they share
  // one.
  std::int64_t host(Rank member) const {
    const tessera_process its = process(member);
    return static_cast<std::int64_t>(its >> 32 << 32) + services().job->locality(its)->host;
  }

 private:
  tessera_team team_;
  int tag_;
};

class [[nodiscard]] Team::Exchange : public Awaiter<Exchange> {
 public:
  Exchange(const Team& team, const Buffer& outgoing, Rank to, const Buffer& incoming, Rank from)
      : team_{team}, outgoing_{outgoing}, incoming_{incoming}, to_{to}, from_{from} {}

  // The send goes first, since the peer is waiting for it.
  void begin(Execution& execution) {
    team_.start_send(execution.transfers(), outgoing_, to_);
    team_.start_receive(execution.transfers(), incoming_, from_);
  }

  Step poll(Execution& execution) { return poll_transfers(execution.transfers(), execution); }

 private:
  Team team_;
  Buffer outgoing_;
  Buffer incoming_;
  Rank to_;
  Rank from_;
};

inline Team::Exchange Team::send(const Buffer& buffer, Rank to) const {
  return {*this, buffer, to, buffer, MPI_PROC_NULL};
}
inline Team::Exchange Team::receive(const Buffer& buffer, Rank from) const {
  return {*this, buffer, MPI_PROC_NULL, buffer, from};
}

inline Team::Exchange Team::exchange(const Buffer& outgoing, Rank to, const Buffer& incoming,
                                     Rank from) const {
  return {*this, outgoing, to, incoming, from};
}

}  // namespace tessera::plugin

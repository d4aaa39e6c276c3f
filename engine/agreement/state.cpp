#include "engine/agreement/state.hpp"

#include <algorithm>
#include <tessera/serialise.hpp>

#include "engine/messaging/send.hpp"

namespace tessera {
namespace {

using Kind = AgreementMessage::Kind;

constexpr std::uint64_t contexts_in_decision = 16;

bool asks_for_decision(const AgreementMessage& message) {
  return message.kind == Kind::ballot || message.kind == Kind::query;
}

}  // namespace

void AgreementState::begin(Communicator& everyone, AgreementMessage ballot) {
  if (!channel_)
    channel_ = everyone.worker().make_communicator(everyone.group(), everyone.context(Traffic::user),
                                                   everyone.session(), fatal_error_handler());
  const std::uint64_t number = ballot.number;
  ballot.oldest_open = open_.empty() ? number : *open_.begin();
  open_.insert(number);
  next_number_ = number + 1;
  rounds_[number].ballots.emplace(channel_->rank, std::move(ballot));
  for (const auto& [sender, message] : std::exchange(early_messages_, {})) on_message(sender, message);
}

std::optional<AgreementMessage> AgreementState::advance(std::uint64_t number) {
  Round& round = rounds_.at(number);
  if (!round.decision) work_on(round);
  // The program may ask for the failed ranks next, so this process must have detected those deaths itself.
  if (!round.decision ||
      !std::ranges::all_of(round.decision->dead, [&](Rank rank) { return is_dead_rank(rank); }))
    return std::nullopt;
  const AgreementMessage decision = *round.decision;
  open_.erase(number);
  round.ballots.clear();
  if (round.is_released) rounds_.erase(number);
  rounds_.erase(rounds_.begin(), rounds_.lower_bound(decision.oldest_open));
  return decision;
}

bool AgreementState::serve() {
  bool worked = read_arrivals();
  for (auto& [number, round] : rounds_) worked |= release_if_due(round);
  std::erase_if(rounds_,
                [&](const auto& entry) { return entry.second.is_released && !open_.contains(entry.first); });
  return std::erase_if(sends_, [](const Ref<Request>& send) { return send->is_complete(); }) > 0 || worked;
}

bool AgreementState::needs_serving() const {
  return !arrivals_.empty() || !sends_.empty() ||
         std::ranges::any_of(rounds_, [&](const auto& entry) { return awaits_release(entry.second); });
}

void AgreementState::pass_on_decisions() {
  for (const auto& [number, round] : rounds_) {
    if (!round.decision || round.is_released) continue;
    std::set<Rank> ranks;
    for (const Rank rank : live_neighbours(*channel_)) ranks.insert(rank);
    // The coordinator may have made a decision of its own, and then treats this message as a receipt.
    if (round.coordinator != MPI_UNDEFINED && round.coordinator != channel_->rank)
      ranks.insert(round.coordinator);
    for (const Rank rank : ranks) send(rank, *round.decision);
  }
}

// Answering may receive further messages, so each arrival is removed from the list first.
bool AgreementState::read_arrivals() {
  const auto is_whole = [](const Ref<Message>& message) {
    return message->arrived == message->bytes || message->from->has_failed;
  };
  for (bool any = false;; any = true) {
    const auto next = std::ranges::find_if(arrivals_, is_whole);
    if (next == arrivals_.end()) return any;
    const Ref<Message> arrival = std::move(*next);
    arrivals_.erase(next);
    arrival->from->refund(arrival->bytes);
    if (arrival->from->has_failed) continue;
    std::optional<AgreementMessage> message = plugin::deserialise<AgreementMessage>(
        {reinterpret_cast<const char*>(arrival->data()), static_cast<std::size_t>(arrival->bytes)});
    if (message && channel_) {
      on_message(arrival->envelope.source, *message);
    } else if (message && asks_for_decision(*message)) {
      early_messages_.emplace_back(arrival->envelope.source, std::move(*message));
    }
  }
}

void AgreementState::on_message(Rank sender, const AgreementMessage& message) {
  if (failures().is_excluded(channel_->group().process(sender))) return;
  for (const Rank rank : message.dead)
    if (rank >= 0 && rank < channel_->size) failures().exclude(channel_->group().process(rank));
  const bool is_forgotten = message.number < next_number_ && !rounds_.contains(message.number);
  if (is_forgotten || (message.number >= next_number_ && !asks_for_decision(message))) return;

  Round& round = rounds_[message.number];
  if (message.kind == Kind::release) {
    round.is_released = true;
  } else if (round.decision && asks_for_decision(message)) {
    send(sender, *round.decision);
  } else if (round.decision) {
    round.missing_receipts.erase(sender);
  } else if (message.kind == Kind::decision) {
    adopt(round, message);
  } else if (message.kind == Kind::ballot) {
    round.ballots.emplace(sender, message);
  }
}

void AgreementState::adopt(Round& round, const AgreementMessage& decision) {
  round.decision = decision;
  round.is_released = decision.decider == MPI_UNDEFINED;
  if (!round.is_released) send(decision.decider, {.kind = Kind::receipt, .number = decision.number});
  // Others have taken this process for the successor of a dead coordinator.
  if (round.coordinator == channel_->rank || round.ballots.size() > 1) send_to_all(decision);
}

void AgreementState::work_on(Round& round) {
  Rank lowest = 0;
  while (is_dead_rank(lowest)) ++lowest;
  AgreementMessage& own = round.ballots.at(channel_->rank);
  if (std::exchange(round.coordinator, lowest) != lowest) {
    own.dead = dead_ranks();
    if (lowest != channel_->rank) return send(lowest, own);
    AgreementMessage query = own;
    query.kind = Kind::query;
    for (Rank rank = lowest + 1; lowest > 0 && rank < channel_->size; ++rank)
      if (!round.ballots.contains(rank)) send(rank, query);
  }
  if (lowest != channel_->rank) return;
  for (Rank rank = channel_->size - 1; rank > lowest; --rank)
    if (!round.ballots.contains(rank) && !is_dead_rank(rank)) return;
  decide(round, own);
}

void AgreementState::decide(Round& round, AgreementMessage decision) {
  TESSERA_ASSERT(!round.decision, "a process never changes its decision");
  for (const auto& [rank, ballot] : round.ballots) decision.merge(ballot);
  for (Rank rank = 0; rank < channel_->size; ++rank)
    if (!round.ballots.contains(rank)) decision.dead.insert(rank);
  decision.kind = Kind::decision;
  decision.contexts = ContextBlock::random(contexts_in_decision);
  // If a death ends the job, no successor will ask for the decision, so it need not be kept.
  round.is_released = !failures().are_tolerated();
  if (!round.is_released) {
    decision.decider = channel_->rank;
    for (const auto& [rank, ballot] : round.ballots)
      if (rank != channel_->rank) round.missing_receipts.insert(rank);
  }
  round.decision = std::move(decision);
  send_to_all(*round.decision);
}

bool AgreementState::release_if_due(Round& round) {
  if (!round.decision || round.is_released) return false;
  const auto decider = round.decision->decider;
  if (decider != channel_->rank) {
    // The last survivor need not keep the decision, since no process can ask for it.
    round.is_released = is_dead_rank(decider) && std::ssize(dead_ranks()) == channel_->size - 1;
    return round.is_released;
  }
  std::set<Rank>& missing = round.missing_receipts;
  while (!missing.empty() && is_dead_rank(*missing.begin())) missing.erase(missing.begin());
  if (!missing.empty()) return false;
  round.is_released = true;
  send_to_all({.kind = Kind::release, .number = round.decision->number});
  return true;
}

bool AgreementState::awaits_release(const Round& round) const {
  return round.decision && !round.is_released && !is_dead_rank(round.decision->decider);
}

void AgreementState::send(Rank to, const AgreementMessage& message) {
  if (is_dead_rank(to)) return;
  const std::string text = plugin::serialise(message);
  Ref<Request> request = start_send_of_copy(Buffer::of_bytes(text.data(), std::ssize(text)),
                                            {*channel_, to, Tag{}, Traffic::agreement}, SendMode::eager);
  if (!request->is_complete()) sends_.push_back(std::move(request));
}

void AgreementState::send_to_all(const AgreementMessage& message) {
  for (Rank rank = 0; rank < channel_->size; ++rank)
    if (rank != channel_->rank) send(rank, message);
}

bool AgreementState::is_dead_rank(Rank rank) const {
  return failures().is_dead(channel_->group().process(rank));
}

std::set<Rank> AgreementState::dead_ranks() const {
  std::set<Rank> ranks;
  for (const Process process : dead_members(*channel_)) ranks.insert(channel_->group().rank_of(process));
  return ranks;
}

}  // namespace tessera

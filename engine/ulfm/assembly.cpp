#include "engine/ulfm/assembly.hpp"

#include <algorithm>

#include "engine/messaging/send.hpp"
#include "engine/ulfm/deaths.hpp"
#include "engine/ulfm/revocation.hpp"
#include "engine/ulfm/trouble.hpp"
#include "runtime/failures.hpp"

namespace tessera::fault {
namespace {

using Kind = Note::Kind;

constexpr std::uint64_t contexts_in_verdict = 16;

bool asks_for_verdict(const Note& note) {
  return note.head.kind == Kind::ballot || note.head.kind == Kind::question;
}

}  // namespace

void Assembly::begin(Communicator& everyone, Note ballot) {
  if (!channel_)
    channel_ = make<Communicator>(everyone.group(), everyone.context(Traffic::user), everyone.session(),
                                  fatal_error_handler());
  const std::uint64_t number = ballot.head.number;
  ballot.head.oldest_open = open_.empty() ? number : *open_.begin();
  open_.insert(number);
  next_number_ = number + 1;
  rounds_[number].ballots.emplace(channel_->rank, std::move(ballot));
  for (const auto& [sender, note] : std::exchange(early_notes_, {})) hear(sender, note);
}

std::optional<Note> Assembly::advance(std::uint64_t number) {
  Round& round = rounds_.at(number);
  if (!round.verdict) work_on(round);
  // The program may ask for the dead next, so this process must have seen those deaths for itself.
  if (!round.verdict ||
      !std::ranges::all_of(round.verdict->dead, [&](Rank rank) { return is_dead_rank(rank); }))
    return std::nullopt;
  const Note verdict = *round.verdict;
  open_.erase(number);
  round.ballots.clear();
  if (round.is_released) rounds_.erase(number);
  rounds_.erase(rounds_.begin(), rounds_.lower_bound(verdict.head.oldest_open));
  return verdict;
}

bool Assembly::serve() {
  bool worked = read_arrivals();
  for (auto& [number, round] : rounds_) worked |= release_if_due(round);
  std::erase_if(rounds_,
                [&](const auto& entry) { return entry.second.is_released && !open_.contains(entry.first); });
  return std::erase_if(sends_, [](const Ref<Request>& send) { return send->is_complete(); }) > 0 || worked;
}

bool Assembly::needs_serving() const {
  return !arrivals_.empty() || !sends_.empty() ||
         std::ranges::any_of(rounds_, [&](const auto& entry) { return awaits_release(entry.second); });
}

void Assembly::pass_on_verdicts() {
  for (const auto& [number, round] : rounds_) {
    if (!round.verdict || round.is_released) continue;
    std::set<Rank> ranks;
    for (const Rank rank : live_neighbours(channel_->group())) ranks.insert(rank);
    // It may have decided anew, and then takes this for a receipt.
    if (round.coordinator != MPI_UNDEFINED && round.coordinator != channel_->rank)
      ranks.insert(round.coordinator);
    for (const Rank rank : ranks) send(rank, *round.verdict);
  }
}

// Answering may take in further messages, so each leaves the list first.
bool Assembly::read_arrivals() {
  const auto is_whole = [](const Ref<Message>& message) {
    return message->arrived == message->bytes || message->from->is_buried;
  };
  for (bool any = false;; any = true) {
    const auto next = std::ranges::find_if(arrivals_, is_whole);
    if (next == arrivals_.end()) return any;
    const Ref<Message> message = std::move(*next);
    arrivals_.erase(next);
    message->from->refund(message->bytes);
    if (message->from->is_buried || message->bytes < Count{sizeof(Note::Head)}) continue;
    Note note = Note::parse(
        {reinterpret_cast<const char*>(message->data()), static_cast<std::size_t>(message->bytes)});
    if (channel_) {
      hear(message->envelope.source, note);
    } else if (asks_for_verdict(note)) {
      early_notes_.emplace_back(message->envelope.source, std::move(note));
    }
  }
}

void Assembly::hear(Rank sender, const Note& note) {
  if (is_excluded(channel_->group().process(sender))) return;
  for (const Rank rank : note.dead)
    if (rank >= 0 && rank < channel_->size) exclude(channel_->group().process(rank));
  const bool is_forgotten = note.head.number < next_number_ && !rounds_.contains(note.head.number);
  if (is_forgotten || (note.head.number >= next_number_ && !asks_for_verdict(note))) return;

  Round& round = rounds_[note.head.number];
  if (note.head.kind == Kind::release) {
    round.is_released = true;
  } else if (round.verdict && asks_for_verdict(note)) {
    send(sender, *round.verdict);
  } else if (round.verdict) {
    round.missing_receipts.erase(sender);
  } else if (note.head.kind == Kind::verdict) {
    adopt(round, note);
  } else if (note.head.kind == Kind::ballot) {
    round.ballots.emplace(sender, note);
  }
}

void Assembly::adopt(Round& round, const Note& verdict) {
  round.verdict = verdict;
  round.is_released = verdict.head.decider == MPI_UNDEFINED;
  if (!round.is_released)
    send(static_cast<Rank>(verdict.head.decider), {{.kind = Kind::receipt, .number = verdict.head.number}});
  // Others have taken this process for the successor of a dead coordinator.
  if (round.coordinator == channel_->rank || round.ballots.size() > 1) send_to_all(verdict);
}

void Assembly::work_on(Round& round) {
  Rank lowest = 0;
  while (is_dead_rank(lowest)) ++lowest;
  Note& own = round.ballots.at(channel_->rank);
  if (std::exchange(round.coordinator, lowest) != lowest) {
    own.dead = dead_ranks();
    if (lowest != channel_->rank) return send(lowest, own);
    Note question = own;
    question.head.kind = Kind::question;
    for (Rank rank = lowest + 1; lowest > 0 && rank < channel_->size; ++rank)
      if (!round.ballots.contains(rank)) send(rank, question);
  }
  if (lowest != channel_->rank) return;
  for (Rank rank = channel_->size - 1; rank > lowest; --rank)
    if (!round.ballots.contains(rank) && !is_dead_rank(rank)) return;
  decide(round, own);
}

void Assembly::decide(Round& round, Note verdict) {
  for (const auto& [rank, ballot] : round.ballots) verdict.merge(ballot);
  for (Rank rank = 0; rank < channel_->size; ++rank)
    if (!round.ballots.contains(rank)) verdict.dead.insert(rank);
  verdict.head.kind = Kind::verdict;
  verdict.head.contexts = ContextBlock::random(contexts_in_verdict);
  // Where a death ends the job, nobody will ask.
  round.is_released = !runtime::tolerates_faults();
  if (!round.is_released) {
    verdict.head.decider = channel_->rank;
    for (const auto& [rank, ballot] : round.ballots)
      if (rank != channel_->rank) round.missing_receipts.insert(rank);
  }
  round.verdict = std::move(verdict);
  send_to_all(*round.verdict);
}

bool Assembly::release_if_due(Round& round) {
  if (!round.verdict || round.is_released) return false;
  const auto decider = static_cast<Rank>(round.verdict->head.decider);
  if (decider != channel_->rank) {
    // The last survivor keeps a verdict for nobody.
    round.is_released = is_dead_rank(decider) && std::ssize(dead_ranks()) == channel_->size - 1;
    return round.is_released;
  }
  std::set<Rank>& missing = round.missing_receipts;
  while (!missing.empty() && is_dead_rank(*missing.begin())) missing.erase(missing.begin());
  if (!missing.empty()) return false;
  round.is_released = true;
  send_to_all({{.kind = Kind::release, .number = round.verdict->head.number}});
  return true;
}

bool Assembly::awaits_release(const Round& round) const {
  return round.verdict && !round.is_released && !is_dead_rank(static_cast<Rank>(round.verdict->head.decider));
}

void Assembly::send(Rank to, const Note& note) {
  if (is_dead_rank(to)) return;
  const std::string text = note.text();
  Ref<Request> request =
      start_send_of_copy(Buffer::of_bytes(text.data(), std::ssize(text)),
                         {*channel_, to, agreement_tag, Traffic::one_sided}, SendMode::eager);
  if (!request->is_complete()) sends_.push_back(std::move(request));
}

void Assembly::send_to_all(const Note& note) {
  for (Rank rank = 0; rank < channel_->size; ++rank)
    if (rank != channel_->rank) send(rank, note);
}

bool Assembly::is_dead_rank(Rank rank) const { return is_dead(channel_->group().process(rank)); }

std::set<Rank> Assembly::dead_ranks() const {
  std::set<Rank> ranks;
  for (const Process process : dead_members(*channel_)) ranks.insert(channel_->group().rank_of(process));
  return ranks;
}

}  // namespace tessera::fault

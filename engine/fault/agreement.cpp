// The lowest live rank coordinates. Each sends it a ballot, again whenever a death makes another the lowest,
// and it sends all the verdict. A dead coordinator may have told only some, so verdicts are remembered: a
// successor asks those from whom it has no ballot, and adopts their verdict if they have one. Nobody listens
// to a process that it knows to be dead, so whoever has given a successor its ballot takes no older verdict
// any more.
#include "engine/fault/agreement.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <set>

#include "core/immortal.hpp"
#include "engine/fault/deaths.hpp"
#include "engine/fault/note.hpp"
#include "engine/fault/revocation.hpp"
#include "engine/fault/trouble.hpp"
#include "engine/p2p/receive.hpp"
#include "engine/p2p/send.hpp"
#include "engine/request/completion.hpp"
#include "frameworks/pmi/deaths.hpp"

namespace tessera::fault {
namespace {

constexpr std::uint64_t contexts_in_verdict = 16;

struct Round {
  std::map<Rank, Note> ballots;  // This process's own is there once it has begun.
  std::optional<Note> verdict;
  Rank coordinator = MPI_UNDEFINED;  // The one that has this process's ballot.
};

// One communicator's agreements. It outlasts the communicator, as others may still ask for the last verdict.
class Assembly {
 public:
  void open(Communicator& everyone) {
    if (!channel_)
      channel_ = make<Communicator>(everyone.group(), everyone.context(Traffic::user), everyone.session(),
                                    fatal_error_handler());
  }

  void begin(Note ballot) {
    ballot.head.oldest_open = open_.empty() ? ballot.head.number : *open_.begin();
    open_.insert(ballot.head.number);
    rounds_[ballot.head.number].ballots.emplace(channel_->rank, std::move(ballot));
  }

  void take(Ref<Message> message) {
    Arrival& arrival =
        arrivals_.emplace_back(Arrival{message->envelope.source, std::string(message->bytes, '\0')});
    arrival.message = std::move(message);
  }

  // Those that come before this process has begun any agreement wait for that.
  bool has_mail() const { return channel_ && !arrivals_.empty(); }

  bool read_mail() {
    return arrivals_.remove_if([this](Arrival& arrival) {
      if (!arrival.receive) {
        arrival.message->communicator = channel_;
        arrival.receive =
            start_receive(Buffer::of_bytes(arrival.text.data(), std::ssize(arrival.text)), *arrival.message);
      }
      if (!arrival.receive->is_complete()) return false;
      if (!is_dead_rank(arrival.sender) && arrival.text.size() >= sizeof(Note::Head))
        hear(arrival.sender, Note::parse(arrival.text));
      return true;
    }) > 0;
  }

  std::optional<Note> advance(std::uint32_t number) {
    if (!rounds_[number].verdict) work_on(rounds_[number]);
    std::optional<Note> verdict = rounds_[number].verdict;
    if (!verdict) return std::nullopt;
    open_.erase(number);
    rounds_[number].ballots.clear();
    // Without deaths nobody will ask.
    if (!pmi::tolerates_faults()) rounds_.erase(number);
    rounds_.erase(rounds_.begin(), rounds_.lower_bound(verdict->head.oldest_open));
    return verdict;
  }

  bool is_idle() const { return rounds_.empty() && arrivals_.empty() && !has_clerk; }

  // For those who wait on while the others exit.
  std::vector<Ref<Request>> pass_on_last_verdict() {
    std::vector<Ref<Request>> sends;
    for (auto round = rounds_.rbegin(); round != rounds_.rend() && sends.empty(); ++round)
      if (round->second.verdict)
        for (const Rank rank : live_neighbours(channel_->group()))
          sends.push_back(send(rank, *round->second.verdict));
    return sends;
  }

  bool has_clerk = false;

 private:
  struct Arrival {
    Rank sender;
    std::string text;
    Ref<Message> message{};
    Ref<Request> receive{};
  };

  bool is_dead_rank(Rank rank) const { return is_dead(channel_->group().process(rank)); }

  Ref<Request> send(Rank to, const Note& note) const {
    const std::string text = note.text();
    return start_send_of_copy(Buffer::of_bytes(text.data(), std::ssize(text)),
                              {*channel_, to, agreement_tag, Traffic::one_sided});
  }

  void hear(Rank sender, const Note& note) {
    Round& round = rounds_[note.head.number];
    if (round.verdict) {
      if (note.head.kind != Note::Kind::verdict) send(sender, *round.verdict);
    } else if (note.head.kind == Note::Kind::verdict) {
      round.verdict = note;
      if (round.coordinator == channel_->rank) announce(round);
    } else if (note.head.kind == Note::Kind::ballot) {
      round.ballots.emplace(sender, note);
    }
    // A question names all ranks below its sender as dead, so this process's ballot then goes to that one.
    for (const Rank rank : note.dead)
      if (rank >= 0 && rank < channel_->size && rank != channel_->rank)
        declare_dead(channel_->group().process(rank));
  }

  void work_on(Round& round) {
    Rank lowest = 0;
    while (is_dead_rank(lowest)) ++lowest;
    Note& own = round.ballots.at(channel_->rank);
    if (std::exchange(round.coordinator, lowest) != lowest) {
      own.dead = dead_ranks();
      if (lowest != channel_->rank) {
        send(lowest, own);
      } else if (lowest > 0 && pmi::tolerates_faults()) {
        ask_the_missing(round, own);
      }
    }
    if (lowest != channel_->rank) return;
    for (Rank rank = channel_->size - 1; rank > lowest; --rank)
      if (!round.ballots.contains(rank) && !is_dead_rank(rank)) return;
    decide(round, own);
  }

  std::set<Rank> dead_ranks() const {
    std::set<Rank> ranks;
    for (const Process process : dead_members(*channel_)) ranks.insert(channel_->group().rank_of(process));
    return ranks;
  }

  void ask_the_missing(const Round& round, Note question) const {
    question.head.kind = Note::Kind::question;
    for (Rank rank = 0; rank < channel_->size; ++rank)
      if (!round.ballots.contains(rank) && !is_dead_rank(rank)) send(rank, question);
  }

  void decide(Round& round, Note verdict) const {
    for (const auto& [rank, ballot] : round.ballots) verdict.merge(ballot);
    for (Rank rank = 0; rank < channel_->size; ++rank)
      if (!round.ballots.contains(rank)) verdict.dead.insert(rank);
    verdict.head.kind = Note::Kind::verdict;
    verdict.head.contexts = ContextBlock::random(contexts_in_verdict);
    round.verdict = std::move(verdict);
    announce(round);
  }

  void announce(const Round& round) const {
    for (Rank rank = 0; rank < channel_->size; ++rank)
      if (rank != channel_->rank && !is_dead_rank(rank)) send(rank, *round.verdict);
  }

  Ref<Communicator> channel_;
  std::map<std::uint32_t, Round> rounds_;
  std::set<std::uint32_t> open_;
  std::list<Arrival> arrivals_;
};

std::map<ContextId, Assembly>& assemblies() {
  static Immortal<std::map<ContextId, Assembly>> by_context;
  return *by_context;
}

ContextId key_of(Communicator& communicator) { return communicator.everyone().context(Traffic::one_sided); }

void drop_if_idle(ContextId key) {
  if (assemblies().at(key).is_idle()) assemblies().erase(key);
}

// Reads an assembly's mail, whether or not this process is in an agreement itself.
class Clerk final : public Activity {
 public:
  static void call_if_needed(ContextId key) {
    Assembly& assembly = assemblies().at(key);
    if (!assembly.has_mail() || std::exchange(assembly.has_clerk, true)) return;
    const Ref<Request> request = make<Request>();
    request->activity = std::make_unique<Clerk>(key);
    drive(*request);
  }

  explicit Clerk(ContextId key) : key_{key} {}

  Step advance(Request&) override {
    Assembly& assembly = assemblies().at(key_);
    const bool has_read = assembly.read_mail();
    if (assembly.has_mail()) return has_read ? Step::advanced : Step::waiting;
    assembly.has_clerk = false;
    drop_if_idle(key_);
    return Step::done;
  }

 private:
  ContextId key_;
};

class Voter final : public Activity {
 public:
  Voter(ContextId key, std::uint32_t number, std::function<int(const Verdict&)> conclude)
      : key_{key}, number_{number}, conclude_{std::move(conclude)} {}

  Step advance(Request& request) override {
    const std::optional<Note> note = assemblies().at(key_).advance(number_);
    if (!note) return Step::waiting;
    drop_if_idle(key_);
    request.outcome.error = conclude_({{note->head.flags[0], note->head.flags[1]},
                                       std::ranges::includes(note->acknowledged, note->dead),
                                       note->head.contexts,
                                       {note->dead.begin(), note->dead.end()}});
    return Step::done;
  }

  std::string describe(const Request& request) const override {
    return "for an agreement " + Activity::describe(request);
  }

 private:
  ContextId key_;
  std::uint32_t number_;
  std::function<int(const Verdict&)> conclude_;
};

}  // namespace

Ref<Request> start_agreement(Communicator& communicator, int flag,
                             std::function<int(const Verdict&)> conclude) {
  Communicator& everyone = communicator.everyone();
  const std::uint32_t number = everyone.agreements_started++;
  Note ballot{{Note::Kind::ballot, number, 0, 0, {~0, ~0}, {}}, {}, {}};
  ballot.head.flags[communicator.is_inter() && !communicator.bridge().local_is_first ? 1 : 0] = flag;
  const std::vector<Process> dead = dead_members(communicator);
  for (int place = 0; place < communicator.deaths_acknowledged; ++place)
    ballot.acknowledged.insert(everyone.group().rank_of(dead[place]));

  Assembly& assembly = assemblies()[key_of(communicator)];
  assembly.open(everyone);
  assembly.begin(std::move(ballot));
  Clerk::call_if_needed(key_of(communicator));
  Ref<Request> request = make<Request>(communicator);
  request->activity = std::make_unique<Voter>(key_of(communicator), number, std::move(conclude));
  drive(*request);
  return request;
}

void meet_survivors(Communicator& communicator) {
  await(*start_agreement(communicator, 0, [](const Verdict&) { return MPI_SUCCESS; }));
  const auto assembly = assemblies().find(key_of(communicator));
  if (assembly == assemblies().end()) return;
  for (const Ref<Request>& send : assembly->second.pass_on_last_verdict()) await(*send);
}

void on_agreement_message(Ref<Message> message) {
  const ContextId key = message->envelope.context;
  assemblies()[key].take(std::move(message));
  Clerk::call_if_needed(key);
}

}  // namespace tessera::fault

#include "engine/agreement/agreement.hpp"

#include <algorithm>
#include <map>

#include "engine/agreement/state.hpp"
#include "engine/messaging/progress.hpp"

namespace tessera {
namespace {

// A state outlasts its communicator for as long as others may ask it for a decision.
struct Entry {
  AgreementState state;
  bool has_progress = false;  // An AgreementProgress is serving it.
};

// A worker's agreements, by context.
class Agreements final : public TrafficHandler {
 public:
  static constexpr Traffic traffic = Traffic::agreement;

  void on_message(Ref<Message> message) override;

  std::map<ContextId, Entry> entries;
};

// Names an entry, which may be erased and created again.
struct EntryKey {
  Worker& worker;
  ContextId context;

  static EntryKey of(Communicator& communicator) {
    return {communicator.worker(), communicator.everyone().context(Traffic::agreement)};
  }

  std::map<ContextId, Entry>& entries() const { return worker.handler<Agreements>().entries; }
  void erase() const { entries().erase(context); }

  Entry* find() const {
    const auto found = entries().find(context);
    return found != entries().end() ? &found->second : nullptr;
  }
};

// Serves an agreement's state for as long as that has work, and then erases it if it is empty.
class AgreementProgress final : public Activity {
 public:
  static void ensure_for(EntryKey key) {
    if (!std::exchange(key.find()->has_progress, true))
      key.worker.start_activity(std::make_unique<AgreementProgress>(key));
  }

  explicit AgreementProgress(EntryKey key) : key_{key} {}

  Step advance(Request&) override {
    Entry* entry = key_.find();
    if (entry == nullptr) return Step::done;
    const bool worked = entry->state.serve();
    if (entry->state.needs_serving()) return worked ? Step::advanced : Step::waiting;
    entry->has_progress = false;
    if (entry->state.is_empty()) key_.erase();
    return Step::done;
  }

 private:
  EntryKey key_;
};

void Agreements::on_message(Ref<Message> message) {
  const EntryKey key{message->from->worker, message->envelope.context};
  entries[key.context].state.take(std::move(message));
  AgreementProgress::ensure_for(key);
}

// This process's wait for one decision.
class Participant final : public Activity {
 public:
  Participant(EntryKey key, std::uint64_t number, std::function<int(const Decision&)> conclude)
      : key_{key}, number_{number}, conclude_{std::move(conclude)} {}

  Step advance(Request& request) override {
    Entry* entry = key_.find();
    if (entry == nullptr || !entry->state.is_open(number_)) return Step::done;  // It has been abandoned.
    const std::optional<AgreementMessage> decision = entry->state.take_decision(number_);
    if (!decision) return Step::waiting;
    AgreementProgress::ensure_for(key_);  // To forget the round.
    request.outcome.error = conclude_({decision->flags,
                                       std::ranges::includes(decision->acknowledged, decision->dead),
                                       decision->contexts,
                                       {decision->dead.begin(), decision->dead.end()}});
    return Step::done;
  }

  std::string describe(const Request& request) const override {
    return "for an agreement " + Activity::describe(request);
  }

 private:
  EntryKey key_;
  std::uint64_t number_;
  std::function<int(const Decision&)> conclude_;
};

void await_progress(EntryKey key) {
  const auto has_finished = [key] {
    const Entry* entry = key.find();
    return entry == nullptr || !entry->has_progress;
  };
  wait_until(has_finished, [] { return std::string{"until all ranks know the outcome of an agreement"}; });
}

// Afterwards no other process needs this one for the entry's agreements.
void leave(EntryKey key) {
  await_progress(key);
  key.erase();
}

}  // namespace

Ref<Request> start_agreement(Communicator& communicator, int flag,
                             std::function<int(const Decision&)> conclude) {
  Communicator& everyone = communicator.everyone();
  const std::uint64_t number = everyone.agreements_started++;
  AgreementMessage ballot{.kind = AgreementMessage::Kind::ballot, .number = number};
  ballot.flags[communicator.is_inter() && !communicator.bridge().local_is_first ? 1 : 0] = flag;
  const std::vector<Process> dead = dead_members(communicator);
  for (int place = 0; place < communicator.deaths_acknowledged; ++place)
    ballot.acknowledged.insert(everyone.group().rank_of(dead[place]));

  const EntryKey key = EntryKey::of(communicator);
  key.entries()[key.context].state.begin(everyone, ballot);
  AgreementProgress::ensure_for(key);
  return start_activity(communicator, std::make_unique<Participant>(key, number, std::move(conclude)));
}

void agree_to_leave(Communicator& communicator) {
  await(*start_agreement(communicator, 0, [](const Decision&) { return MPI_SUCCESS; }));
  leave(EntryKey::of(communicator));
}

bool commit(Communicator& communicator) {
  const Ref<Request> agreement = start_agreement(communicator, 0, [](const Decision& decision) {
    return decision.dead.empty() ? MPI_SUCCESS : MPIX_ERR_PROC_FAILED;
  });
  wait_until([&] { return agreement->is_complete() || communicator.is_revoked; },
             [&] { return describe(*agreement); });
  if (!agreement->is_complete() || agreement->outcome.error != MPI_SUCCESS) return false;
  await_progress(EntryKey::of(communicator));
  return true;
}

void abandon_agreements(Communicator& communicator) { EntryKey::of(communicator).erase(); }

void leave_agreements(Worker& worker, std::uint32_t session) {
  std::vector<ContextId> contexts;
  for (const auto& [context, entry] : worker.handler<Agreements>().entries)
    if (entry.state.belongs_to(session)) contexts.push_back(context);
  for (const ContextId context : contexts) leave({worker, context});
}

void serve_agreements(Worker& worker) { worker.handler<Agreements>(); }

}  // namespace tessera

#include "engine/ulfm/agreement.hpp"

#include <algorithm>
#include <map>

#include "core/base/immortal.hpp"
#include "engine/messaging/completion.hpp"
#include "engine/ulfm/assembly.hpp"
#include "engine/ulfm/trouble.hpp"

namespace tessera::fault {
namespace {

// An assembly outlasts its communicator for as long as others may ask it for a verdict.
struct Entry {
  Assembly assembly;
  bool has_clerk = false;
};

std::map<ContextId, Entry>& entries() {
  static Immortal<std::map<ContextId, Entry>> by_context;
  return *by_context;
}

Entry* find_entry(ContextId key) {
  const auto found = entries().find(key);
  return found != entries().end() ? &found->second : nullptr;
}

ContextId key_of(Communicator& communicator) { return communicator.everyone().context(Traffic::one_sided); }

// Serves an assembly while it needs that, and then drops it if it is empty.
class Clerk final : public Activity {
 public:
  static void call(ContextId key) {
    if (std::exchange(entries().at(key).has_clerk, true)) return;
    const Ref<Request> request = make<Request>();
    request->activity = std::make_unique<Clerk>(key);
    drive(*request);
  }

  explicit Clerk(ContextId key) : key_{key} {}

  Step advance(Request&) override {
    Entry* entry = find_entry(key_);
    if (entry == nullptr) return Step::done;
    const bool worked = entry->assembly.serve();
    if (entry->assembly.needs_serving()) return worked ? Step::advanced : Step::waiting;
    entry->has_clerk = false;
    if (entry->assembly.is_empty()) entries().erase(key_);
    return Step::done;
  }

 private:
  ContextId key_;
};

class Voter final : public Activity {
 public:
  Voter(ContextId key, std::uint64_t number, std::function<int(const Verdict&)> conclude)
      : key_{key}, number_{number}, conclude_{std::move(conclude)} {}

  Step advance(Request& request) override {
    Entry* entry = find_entry(key_);
    if (entry == nullptr || !entry->assembly.is_open(number_)) return Step::done;  // It has been abandoned.
    const std::optional<Note> note = entry->assembly.advance(number_);
    if (note || entry->assembly.needs_serving()) Clerk::call(key_);
    if (!note) return Step::waiting;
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
  std::uint64_t number_;
  std::function<int(const Verdict&)> conclude_;
};

void await_clerk(ContextId key) {
  const auto has_finished = [key] {
    const Entry* entry = find_entry(key);
    return entry == nullptr || !entry->has_clerk;
  };
  wait_until(has_finished, [] { return std::string{"until all ranks know the outcome of an agreement"}; });
}

// Afterwards nobody needs this process for the assembly's agreements.
void leave(ContextId key) {
  await_clerk(key);
  if (Entry* entry = find_entry(key)) {
    entry->assembly.pass_on_verdicts();
    Clerk::call(key);
    await_clerk(key);
    entries().erase(key);
  }
}

}  // namespace

Ref<Request> start_agreement(Communicator& communicator, int flag,
                             std::function<int(const Verdict&)> conclude) {
  Communicator& everyone = communicator.everyone();
  const std::uint64_t number = everyone.agreements_started++;
  Note ballot{{.kind = Note::Kind::ballot, .number = number}};
  ballot.head.flags[communicator.is_inter() && !communicator.bridge().local_is_first ? 1 : 0] = flag;
  const std::vector<Process> dead = dead_members(communicator);
  for (int place = 0; place < communicator.deaths_acknowledged; ++place)
    ballot.acknowledged.insert(everyone.group().rank_of(dead[place]));

  entries()[key_of(communicator)].assembly.begin(everyone, std::move(ballot));
  Ref<Request> request = make<Request>(communicator);
  request->activity = std::make_unique<Voter>(key_of(communicator), number, std::move(conclude));
  drive(*request);
  return request;
}

void meet_survivors(Communicator& communicator) {
  await(*start_agreement(communicator, 0, [](const Verdict&) { return MPI_SUCCESS; }));
  leave(key_of(communicator));
}

bool commit(Communicator& communicator) {
  const Ref<Request> agreement = start_agreement(communicator, 0, [](const Verdict& verdict) {
    return verdict.dead.empty() ? MPI_SUCCESS : MPIX_ERR_PROC_FAILED;
  });
  wait_until([&] { return agreement->is_complete() || communicator.is_revoked; },
             [&] { return describe(*agreement); });
  if (!agreement->is_complete() || agreement->outcome.error != MPI_SUCCESS) return false;
  await_clerk(key_of(communicator));
  return true;
}

void abandon_agreements(Communicator& communicator) { entries().erase(key_of(communicator)); }

void leave_agreements(std::uint32_t session) {
  std::vector<ContextId> keys;
  for (const auto& [key, entry] : entries())
    if (entry.assembly.belongs_to(session)) keys.push_back(key);
  for (const ContextId key : keys) leave(key);
}

void on_agreement_message(Ref<Message> message) {
  const ContextId key = message->envelope.context;
  entries()[key].assembly.take(std::move(message));
  Clerk::call(key);
}

}  // namespace tessera::fault

#include "script.hpp"

#include <iterator>
#include <span>
#include <utility>

#include "report.hpp"

namespace generator {

Script::Script(std::uint64_t seed, MPI_Comm everyone) : seed_{seed} {
  slots_[0] = world();
  slots_[0].handle = everyone;
}

void Script::take_step() {
  ++step_;
  Random everywhere{mix(seed_, step_)};
  const int slot = everywhere.below(slots_.size());
  if (everywhere.one_in(10)) {
    // Children are no larger than their parents, so the world is the parent of many.
    const Communicator& parent = slots_[everywhere.one_in(2) ? 0 : slot];
    replace_communicator(everywhere.between(1, static_cast<int>(slots_.size()) - 1), parent);
  } else if (slots_[slot].exists()) {
    begin_activity(slot);
  }

  Random own = dice_for(slots_[0]).own;
  if (!pending_.empty() && own.one_in(3)) {
    const Pending& early = *std::next(pending_.begin(), own.below(pending_.size()));
    report(early);
    early.activity->complete();
  }
  advance_while([&](const Pending& pending) { return pending.due <= step_; });
}

void Script::finish() {
  advance_while([](const Pending&) { return true; });
  now_at(step_, step_, "the end");
  for (Communicator& communicator : std::span{slots_}.subspan(1))
    if (communicator.exists()) MPI_Comm_free(&communicator.handle);
}

Dice Script::dice_for(const Communicator& communicator) const {
  const std::uint64_t shared = mix(mix(~seed_, step_), communicator.name);
  return {Random{shared}, Random{mix(~shared, communicator.me)}};
}

void Script::replace_communicator(int slot, const Communicator& parent) {
  advance_while(
      [&](const Pending& pending) { return pending.slot == slot && pending.activity->needs_communicator(); });
  now_at(step_, step_, "new communicator");
  Dice dice = dice_for(parent);
  Communicator old = std::exchange(slots_[slot], parent.exists() ? derive(parent, dice) : Communicator{});
  if (old.exists()) MPI_Comm_free(&old.handle);
}

void Script::begin_activity(int slot) {
  now_at(step_, step_, "preparation");
  Dice dice = dice_for(slots_[slot]);
  const auto make =
      dice.shared.pick({make_messages, make_messages, make_messages, make_messages, make_movement,
                        make_movement, make_movement, make_movement, make_reduction, make_reduction,
                        make_reduction, make_partitioned, make_window});
  const Random delays{dice.shared.next()};
  begin_round(pending_.emplace_back(Pending{make(slots_[slot], dice), slot, step_, step_, delays}));
}

void Script::begin_round(Pending& pending) {
  report(pending);
  pending.due = step_ + pending.delays.below(pending.delays.pick({2, 8, 30}));
  pending.activity->begin_round();
}

void Script::advance_while(auto is_due) {
  for (auto pending = pending_.begin(); pending != pending_.end();) {
    if (!is_due(*pending)) {
      ++pending;
      continue;
    }
    report(*pending);
    pending->activity->end_round();
    if (pending->activity->has_rounds_left())
      begin_round(*pending);
    else
      pending = pending_.erase(pending);
  }
}

void Script::report(const Pending& pending) const { now_at(step_, pending.began, pending.activity->name()); }

}  // namespace generator

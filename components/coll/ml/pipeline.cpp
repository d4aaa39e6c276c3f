#include <algorithm>
#include <array>
#include <span>
#include <tessera/algorithms/blocks.hpp>
#include <tessera/algorithms/operands.hpp>

#include "algorithms.hpp"

namespace tessera::ml {

using namespace plugin;

namespace {

// Stages go up the levels to the top, and then down again.
struct Stage {
  LevelState& levels;
  int level;
  bool rising;  // False at the top.
  bool falling;
};

// Of five levels: cache, NUMA node, package, host and network.
constexpr int most_stages = 9;

Stage stage_number(int number, Route route) {
  const int top = route.up.top();
  if (number <= top) return {route.up, number, number < top, false};
  return {route.down, route.down.top() - (number - top), false, true};
}

class AllStages : public Awaiter<AllStages> {
 public:
  explicit AllStages(std::span<Subtask> subtasks) : subtasks_{subtasks} {}

  Step poll(Execution& execution) const {
    bool running = false;
    bool advanced = false;
    for (Subtask& subtask : subtasks_) {
      const bool was_running = subtask.is_running();
      const Step step = subtask.poll(execution);
      running |= step != Step::done;
      advanced |= was_running && step != Step::waiting;
    }
    return !running ? Step::done : advanced ? Step::advanced : Step::waiting;
  }

 private:
  std::span<Subtask> subtasks_;
};

// In step t, stage s works on fragment t - s. All ranks follow this one schedule, whichever stages they take
// part in, so the calls on each level come in the same order everywhere. `plan(stage, first, count, part)`
// fills in a stage's call, or returns false if it has none.
template <class Plan>
Task run_pipeline(Route route, Call call, int stages, Count total, Count fragment, const Plan& plan) {
  std::array<tessera_coll_call, most_stages> parts;
  std::array<Subtask, most_stages> subtasks;
  const Count fragments = (total + fragment - 1) / fragment;
  for (Count step = 0; step < fragments + stages - 1; ++step) {
    const auto earliest = static_cast<int>(std::max<Count>(step - fragments + 1, 0));
    const auto end = static_cast<int>(std::min<Count>(step + 1, stages));
    for (int number = earliest; number < end; ++number) {
      const Stage stage = stage_number(number, route);
      LevelState& levels = stage.levels;
      const Count first = (step - number) * fragment;
      if (!levels.works_on(stage.level)) continue;
      parts[number] = levels.part_of(call, call.operation(), stage.level,
                                     stage.falling ? Direction::down : Direction::up);
      if (plan(stage, first, std::min(fragment, total - first), parts[number]))
        levels.start(stage.level, parts[number], subtasks[number]);
    }
    co_await AllStages{std::span{subtasks}.subspan(earliest, end - earliest)};
  }
}

int stages_up_and_down(Route route) { return route.up.top() + 1 + route.down.top(); }

void make_broadcast(tessera_coll_call& part, const Buffer& buffer) {
  part.operation = TESSERA_BCAST;
  part.send = part.receive = buffer;
}

// A leader's partial result is the input of its next level.
void make_reduction(tessera_coll_call& part, const LevelState& levels, int level, const Buffer& input,
                    const Buffer& partial) {
  bool has_partial = false;
  for (int below = 0; below < level; ++below) has_partial |= levels.works_on(below);
  part.send = has_partial ? partial : input;
  if (part.operation == TESSERA_REDUCE && !levels.leads_on(level)) return;
  part.receive = partial;
  if (part.send.base == partial.base) part.flags |= TESSERA_COLL_IN_PLACE;
}

bool leads_any(const LevelState& levels) {
  for (int level = 0; level <= levels.top(); ++level)
    if (levels.works_on(level) && levels.leads_on(level)) return true;
  return false;
}

}  // namespace

Task barrier(Route route, Call call) {
  char token = 0;
  const auto plan = [&](const Stage& stage, Count, Count, tessera_coll_call& part) {
    if (stage.falling) make_broadcast(part, Buffer::of_bytes(&token, 1));
    return true;
  };
  co_await run_pipeline(route, call, stages_up_and_down(route), 1, 1, plan);
}

// The groups above the root pass the data up, from the root's delegate; all others pass it down.
Task broadcast(LevelState& levels, Call call, Count fragment_bytes) {
  const PackedForm packed{call.receive()};
  const Buffer bytes = packed.bytes();
  if (call.is_root()) packed.load(0, bytes.count);

  const auto plan = [&](const Stage& stage, Count first, Count count, tessera_coll_call& part) {
    const std::optional<Rank> delegate =
        levels.stack().delegate_of(call.team().raw(), call.root(), stage.level);
    if (delegate.has_value() == stage.falling) return false;
    make_broadcast(part, bytes.items(first, count));
    part.root = delegate.value_or(0);
    return true;
  };
  const Route route{levels, levels};
  co_await run_pipeline(route, call, stages_up_and_down(route), bytes.count, fragment_bytes, plan);
  if (!call.is_root()) packed.store(0, bytes.count);
}

// Always to rank 0 first, since any other way would mix up the ranks' order.
Task reduce(LevelState& levels, Call call, Count fragment_bytes) {
  const Team team = call.team().on_channel(own_channel);
  const Buffer input = call.send();
  const Scratch spare{!call.is_root() && leads_any(levels) ? input.count : 0, input.type};
  const Buffer partial = call.is_root() ? call.receive() : Buffer{spare};

  const auto plan = [&](const Stage& stage, Count first, Count count, tessera_coll_call& part) {
    make_reduction(part, levels, stage.level, input.items(first, count), partial.items(first, count));
    return true;
  };
  const Route route{levels, levels};
  co_await run_pipeline(route, call, levels.top() + 1, input.count, items_per_segment(input, fragment_bytes),
                        plan);
  if (call.root() == 0) co_return;
  if (team.rank() == 0) co_await team.send(partial, call.root());
  if (call.is_root()) co_await team.receive(partial, 0);
}

Task allreduce(Route route, Call call, Buffer result, Count fragment_bytes) {
  const Buffer input = call.send();
  const auto plan = [&](const Stage& stage, Count first, Count count, tessera_coll_call& part) {
    if (stage.falling) {
      make_broadcast(part, result.items(first, count));
    } else {
      part.operation = stage.rising ? TESSERA_REDUCE : TESSERA_ALLREDUCE;
      make_reduction(part, route.up, stage.level, input.items(first, count), result.items(first, count));
    }
    return true;
  };
  co_await run_pipeline(route, call, stages_up_and_down(route), input.count,
                        items_per_segment(input, fragment_bytes), plan);
}

// For short inputs, where one message between hosts costs more than the parts that are not needed.
Task reduce_scatter(Route route, Call call, Count fragment_bytes) {
  const Scratch whole{call.send()};
  co_await allreduce(route, call, whole, fragment_bytes);
  Count first = 0;
  for (Rank rank = 0; rank < call.team().rank(); ++rank) first += call.input_part(rank).count;
  copy(whole.items(first, call.receive().count), call.receive());
}

}  // namespace tessera::ml

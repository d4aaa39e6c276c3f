// Hierarchical collectives: one bcol per level. With a single level, calls go straight to its bcol.
#include <map>
#include <optional>
#include <tessera/algorithms/tuner.hpp>
#include <tessera/coll/turns.hpp>

#include "algorithms.hpp"

namespace tessera::ml {
namespace {

using namespace plugin;

const Param<Domain> levels{
    "levels",
    Domain::cache,
    "What the innermost groups of bound ranks share. All wider domains and then the network follow; "
    "flat makes a single level",
    {.choices = "cache,numa,package,host,flat", .steering = true}};
const Param<Bytes> fragment_size{"fragment_size",
                                 256_KiB,
                                 "Bytes that go through the levels at a time, where one has shared memory",
                                 {.minimum = 1, .steering = true}};
const Param<Bytes> largest_block{
    "largest_block",
    1_KiB,
    "Largest block per rank that the gathers, scatters, all-to-alls and reduce_scatter "
    "collect at the leaders; longer ones are left to the next component",
    {.steering = true}};

// Without shared buffers to keep in the cache, fragments can be larger: they only have to overlap the levels.
constexpr Count fragment_factor_without_sharing = 4;

// A leader holds a row of blocks for each of its ranks in an alltoall.
constexpr Count longest_alltoall_row = 64 * 1024;

// Each of a communicator's gatherv, scatterv and alltoallv finds out this often how long its blocks are.
constexpr int calls_per_survey = 64;

// Whether a rank knows only its own blocks.
bool needs_survey(tessera_coll_operation operation) {
  return operation == TESSERA_GATHERV || operation == TESSERA_SCATTERV || operation == TESSERA_ALLTOALLV;
}

bool is_reduction(tessera_coll_operation operation) {
  return operation >= TESSERA_REDUCE && operation <= TESSERA_EXSCAN;
}

bool collects_blocks(tessera_coll_operation operation) {
  return operation != TESSERA_BARRIER && operation != TESSERA_BCAST && operation != TESSERA_REDUCE &&
         operation != TESSERA_ALLREDUCE && !is_scan(operation);
}

class Module {
 public:
  static constexpr std::uint32_t operations = every_operation;

  struct Survey {
    int calls_until_next = 0;
    Count room = 0;  // 0 if the calls are passed on.
  };

  struct State : Recycled {
    // NOLINTNEXTLINE(modernize-use-equals-default): that would first zero the room of the empty optionals.
    State() {}

    std::optional<LevelState> full;
    std::optional<LevelState> ordered;
    std::optional<LevelState> wide;
    std::map<tessera_coll_operation, Survey> surveys;
    Turns turns;
    std::optional<bool> shares_memory;  // Whether any rank uses bcol sm. The first multi-level call asks.
  };

  static bool serves(const tessera_team& team) {
    const char* name = nullptr;
    return team.size > 1 && team.communicator->remote_size == 0 &&
           services().bcol->available(team.communicator, 0, &name) != nullptr;
  }

  explicit Module(const tessera_team& team) {
    const Sample sample{team};
    const std::vector<tessera_locality>& localities = sample.localities;
    const Hierarchy full{localities, agreed(team, levels), false};
    one_level_ = full.depth() == 1;
    if (!one_level_) {
      const Hierarchy ordered{localities, agreed(team, levels), true};
      if (ordered.levels() != full.levels())
        ordered_.emplace(ordered, sample, team, TESSERA_TOPOLOGY_ORDERED);
      const Hierarchy wide{localities, std::max(agreed(team, levels), Domain::numa), false};
      if (wide.depth() < full.depth()) wide_.emplace(wide, sample, team, TESSERA_TOPOLOGY_FULL);
      falls_by_wide_ = wide_ && wide.levels().back() == full.levels().back();
      reproducible_ = must_be_reproducible(team);
      fragment_bytes_ = static_cast<Count>(agreed(team, fragment_size));
      largest_block_ = static_cast<Count>(agreed(team, largest_block));
    }
    full_.emplace(full, sample, team, ordered_ ? TESSERA_TOPOLOGY_FULL : TESSERA_TOPOLOGY_ANY, one_level_);
    if (Chooser::user_has_rules(team)) flat_.emplace(team);
    if (team.rank != 0) return;
    const std::string extent =
        sample.is_whole() ? "" : ", like that of the first " + std::to_string(localities.size());
    note("hierarchy of %d ranks%s: %s", team.size, extent.c_str(), full.describe().c_str());
  }

  int start(State& state, Call call, tessera_coll_task** task) const {
    if (state.full && one_level_ && !flat_) return state.full->offer(0, call.raw(), task);
    return start_generally(state, call, task);
  }

 private:
  [[gnu::noinline]] int start_generally(State& state, Call call, tessera_coll_task** task) const {
    if (flat_ && flat_->is_users_choice(call)) return flat_->start(call, task);
    if (!state.full) {
      state.full.emplace(*full_);
      if (ordered_) state.ordered.emplace(*ordered_);
      if (wide_) state.wide.emplace(*wide_);
    }
    if (one_level_) return state.full->offer(0, call.raw(), task);
    if (!is_worth_levels(call)) return TESSERA_COLL_DECLINED;
    if (call.operation() != TESSERA_BARRIER && !needs_survey(call.operation()) && block_bytes(call) == 0)
      return MPI_SUCCESS;
    return Execution::launch(run_through_levels(Turn{state.turns}, state, call), task);
  }

  // Unordered calls cannot take turns, and levels would change the bits of a reproducible reduction.
  bool is_worth_levels(Call call) const {
    if (call.is_unordered() || (reproducible_ && is_reduction(call.operation()))) return false;
    // Leaders would only lengthen the few paths between neighbours. In place, an alltoallv's long blocks
    // would need copies.
    if (call.raw().neighbors != nullptr || (call.operation() == TESSERA_ALLTOALLV && call.in_place()))
      return false;
    if (is_scan(call.operation())) return call.send().bytes() <= largest_block_;
    return !collects_blocks(call.operation()) || needs_survey(call.operation()) ||
           is_short(call, block_bytes(call));
  }

  bool is_short(Call call, Count bytes) const {
    const Count size = call.team().size();
    const bool has_rows = call.operation() == TESSERA_ALLTOALL || call.operation() == TESSERA_ALLTOALLV;
    if (has_rows && bytes * size > longest_alltoall_row) return false;
    return bytes <= largest_block_ * (is_reduction(call.operation()) ? size : 1);
  }

  // Equal on all ranks. For reductions it is the whole input.
  static Count block_bytes(Call call) {
    if (call.operation() == TESSERA_ALLGATHERV) return longest_block(call);
    const bool by_receive = call.operation() == TESSERA_SCATTER || call.operation() == TESSERA_ALLGATHER;
    return (by_receive ? call.receive() : call.send()).bytes();
  }

  Route route_for(State& state, Call call) const {
    const bool needs_order =
        is_scan(call.operation()) || (is_reduction(call.operation()) && call.op()->commutative == 0);
    if (needs_order && state.ordered) return {*state.ordered, *state.ordered};
    if (state.wide && call.operation() == TESSERA_BCAST) return {*state.wide, *state.wide};
    return {*state.full, falls_by_wide_ ? *state.wide : *state.full};
  }

  Task run_through_levels(Turn turn, State& state, Call call) const {
    co_await until(turn);
    if (!state.shares_memory) co_await ask_about_sharing(state, call);
    // Collecting blocks costs extra copies, which pay only if those within a host are cheap.
    if (!*state.shares_memory && collects_blocks(call.operation())) {
      co_await pass_on(call);
      co_return;
    }
    const Route route = route_for(state, call);
    if (!needs_survey(call.operation())) {
      note_levels(call);
      co_await algorithm(route, call,
                         fragment_bytes_ * (*state.shares_memory ? 1 : fragment_factor_without_sharing));
      co_return;
    }
    Survey& survey = state.surveys[call.operation()];
    if (survey.calls_until_next-- == 0) {
      co_await survey_blocks(route, call, survey.room);
      if (!is_short(call, survey.room)) survey.room = 0;
      survey.calls_until_next = calls_per_survey;
    }
    if (survey.room > 0) {
      note_levels(call);
      co_await move_uneven_blocks(route.up, call, survey.room);
    } else {
      co_await pass_on(call);
    }
  }

  static void note_levels(Call call) { note_algorithm(call.operation(), first_own_algorithm, "levels"); }

  static Task ask_about_sharing(State& state, Call call) {
    std::int32_t used = 0;
    Subtask question;
    const auto ask = [&](tessera_coll_task** task) {
      return services().bcol->ask_used(call.raw().team.communicator, call.raw().tag, "sm",
                                       TESSERA_TOPOLOGY_FULL, &used, task);
    };
    question.start(ask);
    co_await end_of(question);
    state.shares_memory = used != 0;
  }

  Task pass_on(Call call) const {
    tessera_coll_call late = call.raw();
    late.flags |= TESSERA_COLL_UNORDERED;
    Subtask below;
    const auto start_below = [&](tessera_coll_task** task) {
      return services().coll->start_below(identity_of(*this), &late, task);
    };
    if (!below.start(start_below)) throw Failure{MPI_ERR_UNSUPPORTED_OPERATION};
    co_await end_of(below);
  }

  static Task algorithm(Route route, Call call, Count fragment_bytes) {
    LevelState& levels = route.up;
    switch (call.operation()) {
      case TESSERA_BARRIER:
        return barrier(route, call);
      case TESSERA_BCAST:
        return broadcast(levels, call, fragment_bytes);
      case TESSERA_REDUCE:
        return reduce(levels, call, fragment_bytes);
      case TESSERA_ALLREDUCE:
        return allreduce(route, call, call.receive(), fragment_bytes);
      case TESSERA_GATHER:
        return gather(levels, call);
      case TESSERA_SCATTER:
        return scatter(levels, call);
      case TESSERA_ALLGATHER:
        return allgather(levels, call);
      case TESSERA_ALLGATHERV:
        return move_uneven_blocks(levels, call, block_bytes(call));
      case TESSERA_SCAN:
      case TESSERA_EXSCAN:
        return scan(levels, call);
      case TESSERA_ALLTOALL:
        return alltoall(levels, call);
      default:
        return reduce_scatter(route, call, fragment_bytes);
    }
  }

  std::optional<LevelStack> full_;
  std::optional<LevelStack> ordered_;  // Only if it differs from the full hierarchy.
  std::optional<LevelStack> wide_;     // Without the level of caches, if the full hierarchy has that.
  std::optional<Tuner> flat_;          // If the user has rules, which may cover the whole team.
  bool falls_by_wide_ = false;  // The wide hierarchy has the same top level, so results can come down by it.
  bool one_level_ = true;
  bool reproducible_ = false;
  Count fragment_bytes_ = 0;
  Count largest_block_ = 0;
};

constexpr tessera_coll table = coll_table<Module>(TESSERA_COLL_HIERARCHICAL | TESSERA_COLL_CONCURRENT);

}  // namespace
}  // namespace tessera::ml

TESSERA_COMPONENT(
        .framework = "coll", .interface_version = TESSERA_COLL_VERSION, .name = "ml",
        .description =
            "Collectives level by level: within caches, NUMA nodes, packages and hosts, and between hosts",
        .priority = 60, .interface = &tessera::ml::table)

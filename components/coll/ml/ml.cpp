// Hierarchical collectives: one bcol per level. With a single level, calls go straight to its bcol.
#include <optional>
#include <tessera/coll/turns.hpp>

#include "algorithms.hpp"

namespace tessera::ml {
namespace {

using namespace plugin;

const Param<Domain> levels{
    "levels",
    Domain::numa,
    "What the innermost groups of bound ranks share. Hosts and then the network follow; "
    "flat makes a single level",
    {.choices = "cache,numa,package,host,flat", .steering = true}};
const Param<Bytes> fragment_size{"fragment_size",
                                 256_KiB,
                                 "Bytes that go through the levels at a time, where one has shared memory",
                                 {.minimum = 1, .steering = true}};
const Param<Bytes> largest_block{
    "largest_block",
    1_KiB,
    "Largest block per rank that gather, scatter, allgather, alltoall and reduce_scatter "
    "collect at the leaders; longer ones are left to the next component",
    {.steering = true}};

// Without shared buffers to keep in the cache, fragments can be larger: they only have to overlap the levels.
constexpr Count fragment_factor_without_sharing = 4;

// A leader holds a row of blocks for each of its ranks in an alltoall.
constexpr Count longest_alltoall_row = 64 * 1024;

bool is_reduction(tessera_coll_operation operation) {
  return operation >= TESSERA_REDUCE && operation <= TESSERA_EXSCAN;
}

bool collects_blocks(tessera_coll_operation operation) {
  return operation != TESSERA_BARRIER && operation != TESSERA_BCAST && operation != TESSERA_REDUCE &&
         operation != TESSERA_ALLREDUCE;
}

std::vector<tessera_locality> localities_of(const tessera_team& team) {
  std::vector<tessera_locality> localities(team.size);
  for (Rank rank = 0; rank < team.size; ++rank)
    services().job->locate(services().message->process(team.communicator, rank), &localities[rank]);
  return localities;
}

// Different jobs have no common map of their hosts to build a hierarchy from.
bool is_of_one_job(const tessera_team& team) {
  for (Rank rank = 0; rank < team.size; ++rank)
    if (TESSERA_IS_OF_OTHER_JOB(services().message->process(team.communicator, rank))) return false;
  return true;
}

class Module {
 public:
  static constexpr std::uint32_t operations = covered_operations;

  struct State : Recycled {
    std::optional<LevelState> full;
    std::optional<LevelState> ordered;
    Turns turns;
    std::optional<bool> shares_memory;  // Whether any rank uses bcol sm. The first multi-level call asks.
  };

  static bool serves(const tessera_team& team) {
    const char* name = nullptr;
    return team.size > 1 && team.communicator->remote_size == 0 && is_of_one_job(team) &&
           services().bcol->available(team.communicator, 0, &name) != nullptr;
  }

  explicit Module(const tessera_team& team) {
    const std::vector<tessera_locality> localities = localities_of(team);
    Hierarchy full{localities, agreed(team, levels), false};
    one_level_ = full.depth() == 1;
    if (!one_level_) {
      Hierarchy ordered{localities, agreed(team, levels), true};
      if (ordered != full) ordered_.emplace(std::move(ordered), team, TESSERA_TOPOLOGY_ORDERED);
      reproducible_ = must_be_reproducible(team);
      fragment_bytes_ = static_cast<Count>(agreed(team, fragment_size));
      largest_block_ = static_cast<Count>(agreed(team, largest_block));
    }
    full_.emplace(std::move(full), team, ordered_ ? TESSERA_TOPOLOGY_FULL : TESSERA_TOPOLOGY_ANY);
    if (team.rank == 0) note("hierarchy of %d ranks: %s", team.size, full_->hierarchy.describe().c_str());
  }

  int start(State& state, Call call, tessera_coll_task** task) const {
    if (state.full && one_level_) return state.full->offer(0, call.raw(), task);
    return start_generally(state, call, task);
  }

 private:
  [[gnu::noinline]] int start_generally(State& state, Call call, tessera_coll_task** task) const {
    if (!state.full) {
      state.full.emplace(*full_);
      if (ordered_) state.ordered.emplace(*ordered_);
    }
    if (one_level_) return state.full->offer(0, call.raw(), task);
    if (!is_worth_levels(call)) return TESSERA_COLL_DECLINED;
    if (call.operation() != TESSERA_BARRIER && block_bytes(call) == 0) return MPI_SUCCESS;
    return Execution::launch(run_through_levels(Turn{state.turns}, state, call), task);
  }

  // Unordered calls cannot take turns, and levels would change the bits of a reproducible reduction.
  bool is_worth_levels(Call call) const {
    if (call.is_unordered() || (reproducible_ && is_reduction(call.operation()))) return false;
    if (!collects_blocks(call.operation())) return true;
    const Count bytes = block_bytes(call);
    const Count size = call.team().size();
    if (call.operation() == TESSERA_ALLTOALL && bytes * size > longest_alltoall_row) return false;
    return bytes <= largest_block_ * (is_reduction(call.operation()) ? size : 1);
  }

  // Equal on all ranks. For reductions it is the whole input.
  static Count block_bytes(Call call) {
    const bool by_receive = call.operation() == TESSERA_SCATTER || call.operation() == TESSERA_ALLGATHER;
    return (by_receive ? call.receive() : call.send()).bytes();
  }

  Task run_through_levels(Turn turn, State& state, Call call) const {
    co_await until(turn);
    if (!state.shares_memory) co_await ask_about_sharing(state, call);
    // Collecting blocks costs extra copies, which pay only if those within a host are cheap.
    if (!*state.shares_memory && collects_blocks(call.operation())) {
      co_await pass_on(call);
      co_return;
    }
    const bool needs_order = is_reduction(call.operation()) && call.op()->commutative == 0;
    LevelState& levels = needs_order && state.ordered ? *state.ordered : *state.full;
    co_await algorithm(levels, call,
                       fragment_bytes_ * (*state.shares_memory ? 1 : fragment_factor_without_sharing));
  }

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

  static Task algorithm(LevelState& levels, Call call, Count fragment_bytes) {
    switch (call.operation()) {
      case TESSERA_BARRIER:
        return barrier(levels, call);
      case TESSERA_BCAST:
        return broadcast(levels, call, fragment_bytes);
      case TESSERA_REDUCE:
        return reduce(levels, call, fragment_bytes);
      case TESSERA_ALLREDUCE:
        return allreduce(levels, call, call.receive(), fragment_bytes);
      case TESSERA_GATHER:
        return gather(levels, call);
      case TESSERA_SCATTER:
        return scatter(levels, call);
      case TESSERA_ALLGATHER:
        return allgather(levels, call);
      case TESSERA_ALLTOALL:
        return alltoall(levels, call);
      default:
        return reduce_scatter(levels, call, fragment_bytes);
    }
  }

  std::optional<LevelStack> full_;
  std::optional<LevelStack> ordered_;  // Only if it differs from the full hierarchy.
  bool one_level_ = true;
  bool reproducible_ = false;
  Count fragment_bytes_ = 0;
  Count largest_block_ = 0;
};

constexpr tessera_coll table = coll_table<Module>(TESSERA_COLL_HIERARCHICAL);

}  // namespace
}  // namespace tessera::ml

TESSERA_COMPONENT(.framework = "coll", .interface_version = TESSERA_COLL_VERSION, .name = "ml",
                  .description =
                      "Collectives level by level: within NUMA nodes, within hosts and between hosts",
                  .priority = 60, .interface = &tessera::ml::table)
